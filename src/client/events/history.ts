/** Turns Temporal's history events into the few facts that a run's events are derived from. */
import type { Payload } from '@temporalio/common'
import { TOOL_FAILED } from '../../domain/agent/tool-failure.js'
import type { HistoryEvent } from '../../temporal/history.js'

export interface Execution {
  workflowId: string
  runId: string
}

export type ClosedAs = 'COMPLETED' | 'FAILED' | 'CANCELLED' | 'TERMINATED' | 'TIMED_OUT'

export type Fact =
  | { kind: 'started'; memo: object }
  | { kind: 'memoChanged'; memo: object }
  | { kind: 'stepScheduled'; activityId: string; name: string; input: unknown }
  /** `result` is undefined unless the step completed, or ran a tool that gave an error. */
  | { kind: 'stepClosed'; scheduledEventId: number; result?: unknown }
  | { kind: 'childStarted'; child: Execution }
  | { kind: 'childClosed'; child: Execution }
  | { kind: 'continued'; runId: string }
  | { kind: 'closed'; as: ClosedAs; result?: unknown }

/** Gives undefined for a payload that is empty, or is kept in a store that this client does not have. */
export type Decode = (payload: Payload | undefined) => Promise<unknown>

export const timeOf = ({ eventTime }: HistoryEvent): number =>
  Number(eventTime?.seconds) * 1000 + (eventTime?.nanos ?? 0) / 1e6

const executionOf = (
  execution?: { workflowId?: string | null; runId?: string | null } | null,
): Execution => ({
  workflowId: execution?.workflowId ?? '',
  runId: execution?.runId ?? '',
})

async function decodeMemo(fields: Record<string, Payload> | null | undefined, decode: Decode) {
  const entries = Object.entries(fields ?? {}).map(
    async ([name, payload]) => [name, (await decode(payload)) ?? undefined] as const,
  )
  return Object.fromEntries(await Promise.all(entries))
}

function closedAs(event: HistoryEvent): ClosedAs | undefined {
  if (event.workflowExecutionCompletedEventAttributes) return 'COMPLETED'
  if (event.workflowExecutionFailedEventAttributes) return 'FAILED'
  if (event.workflowExecutionCanceledEventAttributes) return 'CANCELLED'
  if (event.workflowExecutionTerminatedEventAttributes) return 'TERMINATED'
  return event.workflowExecutionTimedOutEventAttributes ? 'TIMED_OUT' : undefined
}

export async function factOf(event: HistoryEvent, decode: Decode): Promise<Fact | undefined> {
  const started = event.workflowExecutionStartedEventAttributes
  if (started) return { kind: 'started', memo: await decodeMemo(started.memo?.fields, decode) }

  const upserted = event.workflowPropertiesModifiedEventAttributes?.upsertedMemo
  if (upserted) return { kind: 'memoChanged', memo: await decodeMemo(upserted.fields, decode) }

  const scheduled = event.activityTaskScheduledEventAttributes
  if (scheduled) {
    const { activityId, activityType, input } = scheduled
    return {
      kind: 'stepScheduled',
      activityId: activityId ?? '',
      name: activityType?.name ?? '',
      input: await decode(input?.payloads?.[0]),
    }
  }

  const completed = event.activityTaskCompletedEventAttributes
  const failed = event.activityTaskFailedEventAttributes
  const stepClosed =
    completed ??
    failed ??
    event.activityTaskTimedOutEventAttributes ??
    event.activityTaskCanceledEventAttributes
  if (stepClosed) {
    const result =
      failed?.failure?.applicationFailureInfo?.type === TOOL_FAILED
        ? { excerpt: failed.failure.message, isError: true }
        : await decode(completed?.result?.payloads?.[0])
    return { kind: 'stepClosed', scheduledEventId: Number(stepClosed.scheduledEventId), result }
  }

  const childStarted = event.childWorkflowExecutionStartedEventAttributes
  if (childStarted) return { kind: 'childStarted', child: executionOf(childStarted.workflowExecution) }

  const childClosed =
    event.childWorkflowExecutionCompletedEventAttributes ??
    event.childWorkflowExecutionFailedEventAttributes ??
    event.childWorkflowExecutionCanceledEventAttributes ??
    event.childWorkflowExecutionTerminatedEventAttributes ??
    event.childWorkflowExecutionTimedOutEventAttributes
  if (childClosed) return { kind: 'childClosed', child: executionOf(childClosed.workflowExecution) }

  const continued = event.workflowExecutionContinuedAsNewEventAttributes
  if (continued) return { kind: 'continued', runId: continued.newExecutionRunId ?? '' }

  const as = closedAs(event)
  const result = event.workflowExecutionCompletedEventAttributes?.result?.payloads?.[0]
  return as && { kind: 'closed', as, result: await decode(result) }
}
