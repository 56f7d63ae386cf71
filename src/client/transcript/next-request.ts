import { threadSchema, type Thread } from '../../domain/agent/transcript.js'
import { latestEvents } from '../../temporal/history.js'
import type { Server } from '../../temporal/index.js'
import { decodePayload } from '../../temporal/payloads.js'
import { describe } from '../../temporal/workflows.js'
import { REPLY_STEPS } from '../events/derive.js'
import type { RunView } from '../runs/view.js'

/** Enough for a request that was parked and signalled several times since it was scheduled. */
const RECENT_EVENTS = 100

const requestSchema = threadSchema.extend({ path: threadSchema.shape.head })

async function latestRequestIn(server: Server, workflowId: string, agent: string) {
  const scheduled = (await latestEvents(server, workflowId, RECENT_EVENTS))
    .map((event) => event.activityTaskScheduledEventAttributes)
    .find((activity) => REPLY_STEPS.includes(activity?.activityType?.name ?? ''))
  const thread = requestSchema.safeParse(
    await decodePayload(server.store, scheduled?.input?.payloads?.[0]),
  ).data
  return thread?.path === agent ? thread : undefined
}

/**
 * What an agent's latest model request adds to its transcript. The store gets that only with the reply,
 * which may take minutes or never come, so until then the task, a note or an answer is only in the history.
 */
export async function nextRequest(server: Server, view: RunView, agent: string): Promise<Thread | undefined> {
  if (!view.open && view.thread && (view.agent ?? 'main') === agent) return view.thread
  const child = `${view.runId}/${agent}`
  return latestRequestIn(server, (await describe(server, child)) ? child : view.runId, agent)
}
