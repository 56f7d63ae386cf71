/** Finds the plan that a run worked on. Its folder may have got another since. */
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { openCtx, type Ctx } from '../../adapters/project/ctx.js'
import { projectRecords } from '../../adapters/project/records.js'
import { redactor } from '../../adapters/secrets.js'
import { latestClaim, type Claim } from '../../adapters/store/claims.js'
import { WaggleError } from '../../domain/errors.js'
import { readPlan, type ProjectPlan } from '../../domain/project/plan/index.js'
import { PROJECT_CHECK, type Checks } from '../../domain/project/session/checks.js'
import { viewOf } from '../../domain/project/session/rows.js'
import { oneLine } from '../../domain/text.js'
import { startedEvent } from '../../temporal/history.js'
import type { Server } from '../../temporal/index.js'
import { decodePayload } from '../../temporal/payloads.js'
import { describe } from '../../temporal/workflows.js'
import { UNNAMED_TASK } from '../../domain/project/wording.js'
import type { ClientContext } from '../context.js'
import { readableFolder } from '../runs/folder.js'
import { wholePlan, withWorkerState } from '../runs/result.js'
import { readRun, type RunView } from '../runs/view.js'

export interface ProjectRun {
  view: RunView
  records: ReturnType<typeof projectRecords>
  /** The checks that the run started with. Undefined until it runs sessions. */
  pinned?: Checks
  /** Set if the folder can be read here, whatever plan it holds. */
  root?: string
  /** The folder's plan if that is the run's, or else the one that the run put up for review. */
  plan?: ProjectPlan
  planText?: string
  goal?: string
  /** Set only if `plan` is the folder's. */
  ctx?: Ctx
  /** Set if another run has had that folder since, so that its briefs and reports may be that run's. */
  laterRun?: Claim
  /** Why the folder's plan is not shown. */
  why?: string
}

/** The task that `prepareProject` gave, which is the plan's goal. The workflow replaces it in the memo. */
async function firstTask(server: Server, { runId: workflowId }: RunView): Promise<string | undefined> {
  const runId = (await describe(server, workflowId))?.raw.workflowExecutionInfo?.firstRunId
  // The first execution of a long run may have passed its retention.
  const started = await startedEvent(server, workflowId, runId).catch(() => undefined)
  const task = z.string().safeParse(await decodePayload(server.store, started?.memo?.fields?.task)).data
  return task === UNNAMED_TASK ? undefined : task
}

/** Whether the folder's rows are as the run left them, so that no later run has worked on them. */
async function isAsLeft({ view, records }: ProjectRun, plan: ProjectPlan, reviewed?: ProjectPlan) {
  const [left, now] = [view.project ?? (reviewed && viewOf(reviewed)), viewOf(plan)]
  if (left?.table !== now.table || !isDeepStrictEqual(left.counts, now.counts)) return false
  // The table is cut to a few KB.
  const statuses = new Map(plan.sessions.map(({ key, status }) => [key, status]))
  return (await records.outcomes()).every(({ key, status }) => statuses.get(key) === status)
}

async function readFolderPlan(ctx: Ctx): Promise<{ plan: ProjectPlan; planText: string } | { why: string }> {
  try {
    const planText = (await ctx.readPlanText()) ?? ''
    const plan = readPlan(planText)
    return plan.missing ? { why: 'The folder no longer holds a plan.' } : { plan, planText }
  } catch (error) {
    if (error instanceof WaggleError) return { why: error.message }
    throw error
  }
}

export async function readProjectRun(
  context: ClientContext,
  server: Server,
  runId: string,
): Promise<ProjectRun> {
  const { store, env } = context
  const view = await withWorkerState(context, server, await readRun(server, runId))
  if (view.kind !== 'project') throw new WaggleError(`Run ${runId} is no project, so it has no sessions.`)
  const records = projectRecords(view.workspace ?? '', { store, uid: view.uid ?? 'none' })
  const [pinned, review, folder] = await Promise.all([
    records.pinnedChecks.read(),
    wholePlan(store, view),
    readableFolder(context, view),
  ])
  const run = { view, records, pinned, root: 'root' in folder ? folder.root : undefined }

  // The review of a recovery, or of changed checks, holds no plan.
  const parsed = readPlan(review?.text ?? '')
  const reviewed = parsed.sessions.length > 0 ? parsed : undefined
  // Until the planner has a draft, the folder holds the plan that it replaces.
  if (!pinned && !review && view.phase !== 'recovering') return run

  const goal = reviewed?.goal ?? (await firstTask(server, view))
  const without = (why: string): ProjectRun => ({
    ...{ ...run, goal, why },
    ...(reviewed && !view.project && { plan: reviewed, planText: review?.text }),
  })
  if (reviewed && !pinned && view.interrupted?.reason === 'rejected')
    return without('This plan was rejected.')
  if ('why' in folder) return without(folder.why)
  const ctx = openCtx(folder.root)
  const found = await readFolderPlan(ctx)
  if ('why' in found) return without(found.why)
  if (view.open) return { ...run, ...found, ctx, goal: found.plan.goal }

  const { claim } = await latestClaim(store, folder.root)
  const laterRun = claim?.uid === view.uid ? undefined : claim
  const keys = new Set(pinned ? Object.keys(pinned) : reviewed?.sessions.map(({ key }) => key))
  keys.delete(PROJECT_CHECK)
  const asTask = (text: string) => oneLine(redactor(env)(text), 300)
  // A person may edit the sessions after the run, and the plan stays the same plan.
  const isSamePlan =
    (goal === undefined || asTask(goal) === asTask(found.plan.goal)) &&
    (keys.size === 0 || found.plan.sessions.some(({ key }) => keys.has(key)))
  if (!isSamePlan) return { ...without('The folder has got another plan since this run.'), laterRun }
  if (laterRun && !(await isAsLeft(run, found.plan, reviewed)))
    return { ...without('The plan has moved on since this run.'), laterRun }
  return { ...run, ...found, ctx, laterRun, goal: found.plan.goal }
}

/** The run's folder, for a change to its plan. Throws if that is no longer the plan that the run shows. */
export async function ownPlanFolder(context: ClientContext, runId: string): Promise<string> {
  const { root, ctx, why } = await context.connected((server) => readProjectRun(context, server, runId))
  if (ctx && root !== undefined) return root
  throw new WaggleError(`${why ?? `Run ${runId} has no plan.`} Nothing was changed.`, { code: 'conflict' })
}
