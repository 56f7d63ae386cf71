// Your own workflow. It runs on your own task queue, and Waggle's run is its child on Waggle's.
import { executeChild, workflowInfo } from '@temporalio/workflow'

export async function resolveTicket({ task, workspace, waggleQueue }) {
  /** @type {import('waggle-engine/workflows').Outcome} */
  const outcome = await executeChild('planAndExecute', {
    taskQueue: waggleQueue,
    // The id that `waggle list`, `waggle answer` and `waggle approve` know the run by.
    workflowId: `${workflowInfo().workflowId}-agent`,
    args: [{ task, workspace }],
  })
  return outcome.status === 'complete'
    ? `Resolved: ${outcome.response}`
    : `Left open: ${outcome.interrupted.message}`
}
