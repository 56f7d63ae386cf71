/** Reads a workflow's raw history, which needs no worker. Without a `runId`, it is that of the latest execution. */
import type { WorkflowHandle } from '@temporalio/client'
import type { Server } from './index.js'

type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>
export type HistoryEvent = NonNullable<History['events']>[number]

interface Reading {
  workflowId: string
  runId?: string | null
  newestFirst?: boolean
  pageSize?: number
}

async function readPage(
  { client: { workflowService }, namespace }: Server,
  { workflowId, runId, newestFirst, pageSize }: Reading,
  nextPageToken?: Uint8Array,
) {
  const request = { namespace, execution: { workflowId, runId }, maximumPageSize: pageSize, nextPageToken }
  const page = await (newestFirst
    ? workflowService.getWorkflowExecutionHistoryReverse(request)
    : workflowService.getWorkflowExecutionHistory(request))
  return { events: page.history?.events ?? [], next: page.nextPageToken }
}

/** Asks for each page only when its events are wanted. */
export async function* historyEvents(server: Server, reading: Reading): AsyncGenerator<HistoryEvent> {
  let token: Uint8Array | undefined
  do {
    const { events, next } = await readPage(server, reading, token)
    yield* events
    token = next
  } while (token.length > 0)
}

/** One page, with the newest event first. */
export async function latestEvents(
  server: Server,
  workflowId: string,
  pageSize: number,
): Promise<HistoryEvent[]> {
  return (await readPage(server, { workflowId, newestFirst: true, pageSize })).events
}

export async function startedEvent(server: Server, workflowId: string, runId?: string | null) {
  const { events } = await readPage(server, { workflowId, runId, pageSize: 1 })
  return events[0]?.workflowExecutionStartedEventAttributes
}
