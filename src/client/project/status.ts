/** A project's status, read from its files with no server. */
import { openCtx } from '../../adapters/project/ctx.js'
import { sessionsByVerdict } from '../../adapters/project/rows.js'
import { commandFor, waitsIn } from '../../domain/project/next-step.js'
import { criticalPath, labelOf } from '../../domain/project/plan/index.js'
import { awaitsReview } from '../../domain/project/planner/approval.js'
import type { ProjectState } from '../../domain/project/files/state.js'
import { commands } from '../../domain/commands.js'
import { requirePlan } from './read.js'

/** Only a guess, since the server is not asked. */
const seemsToHaveOpenRun = (state: ProjectState): boolean =>
  awaitsReview(state) || (state.mode ?? 'idle') !== 'idle'

/** The result names sessions by their labels, not their keys. */
export async function projectStatus(root: string) {
  const plan = await requirePlan(root)
  const ctx = openCtx(root)
  const [state, { unverified, failing }] = await Promise.all([ctx.readState(), sessionsByVerdict(ctx, plan)])
  const label = (key: string) => labelOf(plan, key)
  const waitsFor = waitsIn(plan)
  const finalChecksDue = state.finalChecks === 'due' && plan.counts.completed > 0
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
    unverified: [...unverified, ...failing].map(label),
    failing: failing.map(label),
    finalChecksDue,
    state,
    warnings: plan.warnings,
    next:
      plan.status === 'active' && seemsToHaveOpenRun(state)
        ? commands.projectResume
        : (commandFor(plan, failing) ?? (finalChecksDue ? commands.projectResume : undefined)),
  }
}
export type ProjectStatus = Awaited<ReturnType<typeof projectStatus>>
