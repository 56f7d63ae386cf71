/** A project run as a whole: its sessions, merge queue and own check, and what can be done next. */
import { runData } from '../../adapters/store/run-data.js'
import type { CheckResult } from '../../domain/checks/result.js'
import { WaggleError } from '../../domain/errors.js'
import { goalIn, projectCheckIn } from '../../domain/project/files/plan-sections.js'
import { startableSessions, type SessionCounts } from '../../domain/project/plan/index.js'
import { awaitsReview } from '../../domain/project/planner/approval.js'
import { planErrors } from '../../domain/project/planner/review.js'
import { PROJECT_CHECK } from '../../domain/project/session/checks.js'
import { describeFinalFailure, needsRemark } from '../../domain/project/session/final.js'
import type { QueueEntry } from '../../domain/project/session/queue-order.js'
import type { Server } from '../../temporal/index.js'
import { isLive } from '../../temporal/workflows.js'
import type { ClientContext } from '../context.js'
import { readProjectRun, type ProjectRun } from './own-plan.js'
import { readQueue } from './queue.js'
import { readRows, type SessionRow } from './rows.js'

export interface LastCheck {
  command?: string
  /** The last result, and the files that it is of. A session's may be that of another check, which it broke. */
  last?: { result: CheckResult; on: 'start' | 'attempt' | 'landing' | 'final' }
}

export interface ProjectOverview {
  goal?: string
  /** Absent while the run has no plan. */
  counts?: SessionCounts
  phases: { id: string; name: string; isArchived: boolean }[]
  sessions: SessionRow[]
  /** The memo's table, if `sessions` holds only those that the run touched. */
  table?: string
  queue: QueueEntry[]
  check: LastCheck & { remark?: string }
  /** Why the folder's plan is not shown. */
  notice?: string
  /** A run that has had the folder since. */
  laterRun?: { runId: string; open: boolean }
  isAbandoned: boolean
  errors: string[]
  /** Whether a new run could take the plan up: it is the folder's, valid and approved, and no run is open there. */
  isIdle: boolean
  /** Whether a session could start in such a run. */
  hasWork: boolean
}

async function projectCheck({ store }: ClientContext, run: ProjectRun): Promise<ProjectOverview['check']> {
  const { view, records, pinned, planText = '' } = run
  if (!pinned || view.uid === undefined) return { command: projectCheckIn(planText) }
  const command = pinned[PROJECT_CHECK] ?? undefined
  const final = (await records.finalVerdicts.read())?.find(({ keys }) => keys.includes(PROJECT_CHECK))
  if (final) {
    const failure = final.result.passed ? undefined : `It ${describeFinalFailure(final)}.`
    const remark = final.needs === undefined ? failure : needsRemark(final.needs)
    return { command, last: { result: final.result, on: 'final' }, remark }
  }
  const result = await runData(store, view.uid).check(PROJECT_CHECK, 'start').read()
  return { command, last: result && { result, on: 'start' } }
}

async function isApproved({ ctx, plan }: ProjectRun): Promise<boolean> {
  if (!ctx || !plan || plan.errors.length > 0 || plan.status === 'abandoned') return false
  try {
    return !awaitsReview(await ctx.readState())
  } catch (error) {
    if (error instanceof WaggleError) return false
    throw error
  }
}

async function overviewOf(context: ClientContext, server: Server, run: ProjectRun): Promise<ProjectOverview> {
  const { view, plan, planText, ctx, laterRun } = run
  const [sessions, queue, check, approved, isTaken] = await Promise.all([
    readRows(run),
    readQueue(server, view),
    projectCheck(context, run),
    isApproved(run),
    laterRun !== undefined && isLive(server, laterRun),
  ])
  const phases =
    plan?.phases.map(({ id, name, status }) => ({ id, name, isArchived: status === 'archived' })) ??
    [...new Set(sessions.map(({ phase }) => phase))].map((id) => ({ id, name: '', isArchived: false }))
  return {
    goal: goalIn(planText ?? '') ?? run.goal,
    counts: plan?.counts ?? view.project?.counts,
    ...{ phases, sessions, queue, check },
    table: plan ? undefined : view.project?.table,
    notice: run.why,
    laterRun: laterRun && { runId: laterRun.runId, open: isTaken },
    isAbandoned: plan?.status === 'abandoned',
    errors: ctx && plan ? planErrors(plan) : [],
    isIdle: approved && !view.open && !isTaken,
    hasWork: plan !== undefined && startableSessions(plan, { running: [], passedOver: [] }).length > 0,
  }
}

export const readOverview = (context: ClientContext, runId: string): Promise<ProjectOverview> =>
  context.connected(async (server) =>
    overviewOf(context, server, await readProjectRun(context, server, runId)),
  )
