/** Reads a project's merge queue from the end of its history, which needs no worker. */
import { z } from 'zod'
import { queueOrder, type QueueEntry, type QueueStep } from '../../domain/project/session/queue-order.js'
import { historyEvents } from '../../temporal/history.js'
import type { Server } from '../../temporal/index.js'
import { decodePayload } from '../../temporal/payloads.js'
import { factOf, type Decode } from '../events/history.js'
import type { RunView } from '../runs/view.js'

const PAGE_SIZE = 200

const sessionStepSchema = z.object({ key: z.string() })
const rejectionSchema = z.union([z.object({ setback: z.object({}) }), z.object({ stop: z.string() })])

async function* newestSteps(server: Server, runId: string): AsyncGenerator<QueueStep> {
  const decode: Decode = (payload) => decodePayload(server.store, payload).catch(() => undefined)
  const ends = new Map<number, QueueStep['end']>()
  for await (const event of historyEvents(server, {
    workflowId: runId,
    newestFirst: true,
    pageSize: PAGE_SIZE,
  })) {
    const cancelled = event.activityTaskCancelRequestedEventAttributes
    if (cancelled) ends.set(Number(cancelled.scheduledEventId), 'void')
    // Memos are most of a project's history, and are not needed here.
    const fact = event.workflowPropertiesModifiedEventAttributes ? undefined : await factOf(event, decode)
    if (fact?.kind === 'stepClosed') {
      const verdict = rejectionSchema.safeParse(fact.result).success ? 'failed' : 'passed'
      ends.set(fact.scheduledEventId, fact.result === undefined ? 'void' : verdict)
    }
    if (fact?.kind !== 'stepScheduled') continue
    const key = sessionStepSchema.safeParse(fact.input).data?.key
    if (key !== undefined) yield { name: fact.name, key, end: ends.get(Number(event.eventId)) }
  }
}

export async function readQueue(server: Server, { runId, project }: RunView): Promise<QueueEntry[]> {
  const submitted = (project?.sessions ?? [])
    .filter(({ status, activity }) => status === 'in_progress' && activity === 'checking')
    .map(({ key }) => key)
  return submitted.length === 0 ? [] : queueOrder(submitted, newestSteps(server, runId))
}
