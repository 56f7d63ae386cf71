/** What has been asked of a run since a worker last took it up. */
import { latestEvents, type HistoryEvent } from '../../temporal/history.js'
import type { Server } from '../../temporal/index.js'
import { timeOf } from '../events/history.js'

export interface Request {
  /** A signal's name, `start` or `cancel`. */
  name: string
  at: number
}

function nameOf(event: HistoryEvent): string | undefined {
  if (event.workflowExecutionCancelRequestedEventAttributes) return 'cancel'
  const started = event.workflowExecutionStartedEventAttributes
  if (started && !started.continuedExecutionRunId) return 'start'
  return event.workflowExecutionSignaledEventAttributes?.signalName ?? undefined
}

/** The latest first. */
export async function unhandledRequests(server: Server, workflowId: string): Promise<Request[]> {
  const events = await latestEvents(server, workflowId, 50)
  const handled = events.findIndex((event) => event.workflowTaskCompletedEventAttributes)
  return events.slice(0, handled < 0 ? undefined : handled).flatMap((event) => {
    const name = nameOf(event)
    return name === undefined ? [] : [{ name, at: timeOf(event) }]
  })
}
