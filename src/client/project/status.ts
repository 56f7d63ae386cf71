/** Where a project stands, by its files alone. */
import { openCtx, type Ctx } from '../../adapters/project/ctx.js'
import { sectionText } from '../../domain/project/markdown.js'
import {
  criticalPath,
  isFinished,
  labelOf,
  phaseKey,
  startableSessions,
  type ProjectPlan,
  type Session,
} from '../../domain/project/plan/index.js'
import { awaitsReview } from '../../domain/project/planner/approval.js'
import type { ProjectState } from '../../domain/project/files/state.js'
import { shellWord } from '../../domain/text.js'

/** Gives what a session still waits for, as its row names it: a whole phase stays one name. */
export function waitsIn(plan: ProjectPlan): (session: Session) => string[] {
  const open = plan.sessions.filter((session) => !isFinished(session))
  const keys = new Set(open.flatMap(({ key, phase }) => [key, phaseKey(phase)]))
  return (session) =>
    isFinished(session) ? [] : session.needs.filter((key) => keys.has(key)).map((key) => labelOf(plan, key))
}

/** By the engine's own words in the report, so a row that a person completed counts as unverified. */
const checkPassed = (report: string): boolean =>
  /^It exited with code (\d+)\.$/m.exec(sectionText(report, 'Check') ?? '')?.[1] === '0'

async function unverifiedIn(ctx: Ctx, plan: ProjectPlan): Promise<string[]> {
  const keys: string[] = []
  for (const { key, status } of plan.sessions)
    if (status === 'completed' && !checkPassed((await ctx.readReport(key)) ?? '')) keys.push(key)
  return keys
}

/** The command that takes the plan further, where no run is open. */
export function commandFor(plan: ProjectPlan): string | undefined {
  if (startableSessions(plan, { running: [], passedOver: [] }).length > 0) return 'waggle project next'
  const blocked = plan.status === 'active' && plan.sessions.find(({ status }) => status === 'blocked')
  return blocked ? `waggle project recover ${shellWord(labelOf(plan, blocked.key))}` : undefined
}

const seemsOpen = (state: ProjectState): boolean => awaitsReview(state) || (state.mode ?? 'idle') !== 'idle'

/** Sessions go by their labels. */
export async function standingOf(root: string, plan: ProjectPlan) {
  const ctx = openCtx(root)
  const [state, unverified] = await Promise.all([ctx.readState(), unverifiedIn(ctx, plan)])
  const label = (key: string) => labelOf(plan, key)
  const waitsFor = waitsIn(plan)
  return {
    goal: plan.goal,
    status: plan.status,
    counts: plan.counts,
    phases: plan.phases.map(({ id, name, status, sessions }) => ({
      id,
      name,
      status,
      sessions: sessions.map((each) => ({
        name: label(each.key),
        status: each.status,
        waitsFor: waitsFor(each),
      })),
    })),
    ready: plan.ready.map(label),
    criticalPath: criticalPath(plan).map(({ key }) => label(key)),
    unverified: unverified.map(label),
    state,
    warnings: plan.warnings,
    next: plan.status === 'active' && seemsOpen(state) ? 'waggle project resume' : commandFor(plan),
  }
}
export type ProjectStatus = Awaited<ReturnType<typeof standingOf>>
