import {
  WorkflowNotFoundError,
  type WorkflowExecutionDescription,
  type WorkflowExecutionInfo,
} from '@temporalio/client'
import type { Claim } from '../adapters/store/claims.js'
import { isShared } from '../domain/run/hosts.js'
import { RUN_KINDS } from '../domain/run/input.js'
import { isRootMemo, STARTED_BY_WORKFLOW } from '../domain/run/root.js'
import type { Server } from './index.js'

/** The latest execution of this workflow id, if there is one. */
export async function describe(
  server: Server,
  workflowId: string,
): Promise<WorkflowExecutionDescription | undefined> {
  try {
    return workflowId === '' ? undefined : await server.memos.getHandle(workflowId).describe()
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined
    throw error
  }
}

export async function isLive(server: Server, { runId, uid }: Claim): Promise<boolean> {
  const info = await describe(server, runId)
  return info?.status.name === 'RUNNING' && info.memo?.uid === uid
}

/** Whether a run's root or child workflow is open. A child's memo names no run. */
export async function isOpenIn(server: Server, workflowId: string, uid: string): Promise<boolean> {
  const info = await describe(server, workflowId)
  return info?.status.name === 'RUNNING' && (info.memo?.uid ?? uid) === uid
}

type Execution = Omit<WorkflowExecutionInfo, 'raw'>

/**
 * Whether a workflow is a sub-agent or a session, and not a run of its own. A run may have a parent too: a user's
 * workflow. Such a parent is never on Waggle's queue, since a worker takes only one workflow bundle.
 */
export async function isPartOfRun(
  { type, memo, taskQueue, parentExecution }: Execution,
  describeParent: (workflowId: string) => Promise<Execution | undefined>,
): Promise<boolean> {
  if (!parentExecution?.workflowId || type !== 'agentRun' || isRootMemo(memo)) return false
  if (!isShared(taskQueue)) return true
  // This may be a run with no memo yet, if no worker has picked it up. The parent's queue decides.
  const parent = await describeParent(parentExecution.workflowId)
  return !parent || parent.taskQueue === taskQueue
}

/** Filters out closed sub-agents and sessions on the server, since they may be most of all workflows. */
const MAY_BE_ROOT = [
  'ParentWorkflowId IS NULL',
  "WorkflowType != 'agentRun'",
  `TemporalChangeVersion = '${STARTED_BY_WORKFLOW}'`,
  "ExecutionStatus = 'Running'",
].join(' OR ')

/** The root workflows of runs: the open ones first, then the latest to close. */
export async function* listRoots(
  server: Server,
  { where, pageSize }: { where?: string; pageSize?: number } = {},
): AsyncGenerator<WorkflowExecutionInfo> {
  const query = [`WorkflowType IN ('${RUN_KINDS.join("', '")}')`, `(${MAY_BE_ROOT})`, where ?? []]
    .flat()
    .join(' AND ')
  const seen = new Map<string, Execution | undefined>()
  const describeParent = async (workflowId: string) => {
    if (!seen.has(workflowId)) seen.set(workflowId, await describe(server, workflowId))
    return seen.get(workflowId)
  }
  for await (const info of server.memos.list({ query, pageSize }))
    if (!(await isPartOfRun(info, describeParent))) yield info
}
