/** Shows a project by session. Several agents work at once, so each gets one row in place of streamed output. */
import { requirePlan } from '../../client/index.js'
import { waitsIn } from '../../domain/project/next-step.js'
import { labelOf } from '../../domain/project/plan/index.js'
import type { ProjectProgress, SessionProgress } from '../../domain/project/progress.js'
import { oneLine } from '../../domain/text.js'
import { cleanAll } from '../views/clean.js'
import { isActive } from '../../domain/project/wording.js'
import { sessionTable, sessionLine, type SessionRow } from '../views/project.js'
import { dim } from '../views/style.js'
import { canRedraw, maxLiveRows, screen } from './screen.js'

const MAX_ROWS = 20

export class ProjectDisplay {
  private latest?: ProjectProgress
  /** Events hold only the sessions that this run has touched. The others are read from `.ctx/plan.md`. */
  private planned: SessionRow[] = []
  private readonly startedAt = new Map<string, number>()
  private readonly lastSteps = new Map<string, string>()

  constructor(private readonly root: string) {}

  get isBusy(): boolean {
    return this.latest?.sessions.some(isActive) ?? false
  }

  show(project: ProjectProgress): void {
    const before = new Map(this.latest?.sessions.map((session) => [session.key, session]))
    this.latest = project
    for (const session of project.sessions) this.printChange(session, before.get(session.key))
    if (canRedraw()) void this.readPlan()
  }

  /** `agent` is a session's key, or a path below it. */
  showStep(agent: string, step: string): void {
    this.lastSteps.set(agent.split('/', 2).join('/'), step)
  }

  liveLines(spinner: string): string[] {
    if (!this.latest) return [spinner]
    return sessionTable(this.rows(this.latest), this.latest.counts, {
      spinner,
      height: Math.min(maxLiveRows(), MAX_ROWS),
    })
  }

  /** Prints a session's change. At a terminal, routine changes are left to the live rows. */
  private printChange(session: SessionProgress, before?: SessionProgress): void {
    const { key, status, activity } = session
    if (status === before?.status && activity === before.activity && session.verified === before.verified)
      return
    if (!this.startedAt.has(key) && isActive(session)) this.startedAt.set(key, Date.now())
    this.lastSteps.delete(key)
    const isRoutine = isActive(session) && !/^(repairing|resolving)/.test(activity ?? '')
    if (canRedraw() && isRoutine) return
    const took = isActive(session) ? '' : this.elapsed(key)
    if (!isActive(session)) this.startedAt.delete(key)
    screen.print(`${sessionLine(session)}${took && dim(` (${took})`)}`)
  }

  private elapsed(key: string): string {
    const since = this.startedAt.get(key)
    return since === undefined ? '' : `${Math.floor((Date.now() - since) / 1000)} s`
  }

  private rows({ sessions }: ProjectProgress): SessionRow[] {
    const rows = new Map(this.planned.map((row) => [row.key, row]))
    for (const session of sessions) {
      const { key, status } = session
      const step = status === 'in_progress' && oneLine(this.lastSteps.get(key) ?? '', 200)
      const detail = isActive(session) ? [this.elapsed(key), step].filter(Boolean).join(' · ') : undefined
      rows.set(key, { label: key, needs: [], ...rows.get(key), ...session, detail })
    }
    return [...rows.values()]
  }

  private async readPlan(): Promise<void> {
    // The workspace may be on another machine, or its plan half edited.
    const plan = await requirePlan(this.root).catch(() => undefined)
    if (!plan) return
    const waitsFor = waitsIn(plan)
    this.planned = plan.sessions.map((session) => {
      const { key, status } = session
      return cleanAll({ key, status, label: labelOf(plan, key), remarks: [], needs: waitsFor(session) })
    })
  }
}
