/** Finds the plan that a run worked on. Its folder may have got another since. */
import { z } from 'zod'
import { openCtx, type Ctx } from '../../adapters/project/ctx.js'
import { projectRecords } from '../../adapters/project/records.js'
import { redactor } from '../../adapters/secrets.js'
import { latestClaim, type Claim } from '../../adapters/store/claims.js'
import { WaggleError } from '../../domain/errors.js'
import { readPlan, type ProjectPlan } from '../../domain/project/plan/index.js'
import { PROJECT_CHECK, type Checks } from '../../domain/project/session/checks.js'
import { oneLine } from '../../domain/text.js'
import type { Server } from '../../temporal/index.js'
import { decodePayload } from '../../temporal/payloads.js'
import { describe } from '../../temporal/workflows.js'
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
  /** Set if another run has had that folder since, so that its rows and reports may be that run's. */
  laterRun?: Claim
  /** Why the folder's plan is not shown. */
  why?: string
}

/** The task that `prepareProject` gave, which is the plan's goal. The workflow replaces it in the memo. */
async function firstTask(server: Server, { runId: workflowId }: RunView): Promise<string | undefined> {
  const runId = (await describe(server, workflowId))?.raw.workflowExecutionInfo?.firstRunId
  const request = { namespace: server.namespace, execution: { workflowId, runId }, maximumPageSize: 1 }
  // The first execution of a long run may have passed its retention.
  const first = await server.client.workflowService
    .getWorkflowExecutionHistory(request)
    .catch(() => undefined)
  const memo = first?.history?.events?.[0]?.workflowExecutionStartedEventAttributes?.memo
  const task = z.string().safeParse(await decodePayload(server.store, memo?.fields?.task)).data
  return task === 'Run the plan' ? undefined : task
}

/** A person may edit the sessions of a plan after its run, but a later run that changed them has planned anew. */
function hasSessions({ sessions }: ProjectPlan, keys: string[], mayBeEdited: boolean): boolean {
  const [known, present] = [new Set(keys), new Set(sessions.map(({ key }) => key))]
  if (known.size === 0) return true
  if (mayBeEdited) return keys.some((key) => present.has(key))
  return (
    keys.every((key) => present.has(key)) &&
    sessions.every(({ key, status }) => known.has(key) || status === 'skipped')
  )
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
  const keys = pinned
    ? Object.keys(pinned).filter((key) => key !== PROJECT_CHECK)
    : (reviewed?.sessions.map(({ key }) => key) ?? [])
  const asTask = (text: string) => oneLine(redactor(env)(text), 300)
  const isOwn =
    (goal === undefined || asTask(goal) === asTask(found.plan.goal)) &&
    hasSessions(found.plan, keys, !laterRun)
  return isOwn
    ? { ...run, ...found, ctx, laterRun, goal: found.plan.goal }
    : { ...without('The folder has got another plan since this run.'), laterRun }
}
