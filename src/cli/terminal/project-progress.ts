/** Shows a project by session. Several agents work at once, so each gets one row and not a stream. */
import { requirePlan } from '../../client/index.js'
import { waitsIn } from '../../domain/project/next-step.js'
import { labelOf } from '../../domain/project/plan/index.js'
import type { ProjectProgress, SessionProgress } from '../../domain/project/progress.js'
import { oneLine } from '../../domain/text.js'
import { cleanAll } from '../views/clean.js'
import { boardLines, isUnderWay, sessionLine, type BoardRow } from '../views/project.js'
import { dim } from '../views/style.js'
import { canDraw, liveRows, screen } from './screen.js'

const MAX_ROWS = 20

export class ProjectBoard {
  private now?: ProjectProgress
  /** The memo holds only the sessions that were touched. The rest of the graph comes from the file. */
  private planned: BoardRow[] = []
  private readonly startedAt = new Map<string, number>()
  private readonly lastSteps = new Map<string, string>()

  constructor(private readonly root: string) {}

  get isBusy(): boolean {
    return this.now?.sessions.some(isUnderWay) ?? false
  }

  show(project: ProjectProgress): void {
    const before = new Map(this.now?.sessions.map((session) => [session.key, session]))
    this.now = project
    for (const session of project.sessions) this.announce(session, before.get(session.key))
    if (canDraw()) void this.readPlan()
  }

  /** `agent` is a session's key, or a path below it. */
  showStep(agent: string, step: string): void {
    this.lastSteps.set(agent.split('/', 2).join('/'), step)
  }

  liveLines(spinner: string): string[] {
    if (!this.now) return [spinner]
    return boardLines(this.rows(this.now), this.now.counts, {
      spinner,
      height: Math.min(liveRows(), MAX_ROWS),
    })
  }

  /** At a terminal the live rows show the steps of a session, and only a setback or its end stays. */
  private announce(session: SessionProgress, before?: SessionProgress): void {
    const { key, status, activity } = session
    if (status === before?.status && activity === before.activity) return
    if (!this.startedAt.has(key) && isUnderWay(session)) this.startedAt.set(key, Date.now())
    this.lastSteps.delete(key)
    const isRoutine = isUnderWay(session) && !/^(repairing|resolving)/.test(activity ?? '')
    if (canDraw() && isRoutine) return
    const took = isUnderWay(session) ? '' : this.elapsed(key)
    screen.print(`${sessionLine(session)}${took && dim(` (${took})`)}`)
  }

  private elapsed(key: string): string {
    const since = this.startedAt.get(key)
    return since === undefined ? '' : `${Math.floor((Date.now() - since) / 1000)} s`
  }

  private rows({ sessions }: ProjectProgress): BoardRow[] {
    const rows = new Map(this.planned.map((row) => [row.key, row]))
    for (const session of sessions) {
      const { key, status } = session
      const step = status === 'in_progress' && oneLine(this.lastSteps.get(key) ?? '', 200)
      const detail = isUnderWay(session) ? [this.elapsed(key), step].filter(Boolean).join(' · ') : undefined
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
      return cleanAll({ key, status, label: labelOf(plan, key), needs: waitsFor(session) })
    })
  }
}
