import { WorkflowNotFoundError, type WorkflowExecutionDescription } from '@temporalio/client'
import type { Claim } from '../adapters/store/claims.js'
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
