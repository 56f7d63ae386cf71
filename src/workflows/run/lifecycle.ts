import {
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  patched,
  rootCause,
  TemporalFailure,
  workflowInfo,
} from '@temporalio/workflow'
import type { z } from 'zod'
import { commands } from '../../domain/commands.js'
import { describeIssues, type ErrorCode } from '../../domain/errors.js'
import { MEMO_FORMAT, type Memo, type Outcome } from '../../domain/run/memo.js'
import { MAX_RESULT_BYTES, STARTED_BY_WORKFLOW } from '../../domain/run/root.js'
import { bytesOf, fitForPublic } from '../../domain/run/sizes.js'
import { excerpt, oneLine } from '../../domain/text.js'
import { currentMemo, updateMemo } from './memo.js'
import type { RootRun } from './root-run.js'

const NOTHING_OPEN = {
  questions: undefined,
  planHash: undefined,
  wakeAt: undefined,
  next: undefined,
  nextSignal: undefined,
}

const MAX_FAILURE_CHARS = 20_000

const HISTORY_FULL: Outcome = {
  status: 'interrupted',
  response: '',
  interrupted: {
    reason: 'history_full',
    message:
      'The run was stopped, since signals filled its history while it could not start a new one. Its finished work is kept. ' +
      `Stop what sends them, then go on with \`${commands.projectRun}\`, \`${commands.continueResearch('DIR')}\` or a new run.`,
  },
}

const closeMemo = (fields: Partial<Memo>): void =>
  updateMemo({ ...NOTHING_OPEN, interrupted: undefined, ...fields })

/** Fails the run permanently. A step whose cause can be fixed parks instead. */
export const failure = (message: string): ApplicationFailure =>
  ApplicationFailure.nonRetryable(excerpt(message, MAX_FAILURE_CHARS), 'failed')

/** Ends a run that cannot start as it was asked to. */
export const refusal = (message: string, code: ErrorCode = 'invalid_input'): ApplicationFailure =>
  ApplicationFailure.nonRetryable(excerpt(message, MAX_FAILURE_CHARS), 'refused', code)

/** Bad input must fail the workflow. Any other error would fail only the workflow task, which is retried for ever. */
export function readInput<Input>(schema: z.ZodType<Input>, input: unknown): Input {
  // A plain error, so that the task is retried until a newer worker takes it.
  if ((currentMemo().format ?? 0) > MEMO_FORMAT)
    throw new Error('This run was made by a newer Waggle. Upgrade this worker.')
  if (workflowInfo().parent) patched(STARTED_BY_WORKFLOW)
  const parsed = schema.safeParse(input)
  if (parsed.success) return parsed.data
  const error = `Invalid input: ${describeIssues(parsed.error)}`
  closeMemo({ format: MEMO_FORMAT, status: 'failed', error })
  throw refusal(error)
}

/** Cancels the body when the history is nearly full. Temporal would otherwise terminate the run with no explanation. */
async function stopIfHistoryFills(run: RootRun, body: () => Promise<Outcome>): Promise<Outcome> {
  const scope = new CancellationScope()
  condition(() => run.historyIsFull).then(
    () => scope.cancel(),
    () => undefined,
  )
  try {
    return await scope.run(body)
  } catch (error) {
    if (
      isCancellation(error) &&
      scope.consideredCancelled &&
      !CancellationScope.current().consideredCancelled
    )
      return HISTORY_FULL
    throw error
  }
}

/**
 * Fits an outcome to the limits on size. `output` is never shortened: a large one goes to the store. A parent
 * workflow cannot read the store, so a result that is too large for one fails the run.
 */
function asResult(outcome: Outcome): Outcome {
  const { output, ...rest } = outcome
  if (!workflowInfo().parent) return { ...fitForPublic(rest), output }
  if (bytesOf(outcome) <= MAX_RESULT_BYTES) return outcome
  throw failure(
    `The result is over ${MAX_RESULT_BYTES} bytes, which is more than Temporal passes to a parent workflow. Have the agent write large data to a file.`,
  )
}

/** Runs the body of a root workflow, and records in the memo how it ended. */
export async function runToEnd(run: RootRun, task: string, body: () => Promise<Outcome>): Promise<Outcome> {
  updateMemo({ format: MEMO_FORMAT, task: oneLine(task, 300) })
  try {
    const outcome = asResult(await stopIfHistoryFills(run, body))
    for (const note of run.takeNotes()) run.notice(`No agent was left to read this note: ${note}`)
    closeMemo({ status: outcome.status, interrupted: outcome.interrupted })
    return outcome
  } catch (error) {
    if (isCancellation(error)) {
      closeMemo({
        status: 'interrupted',
        interrupted: { reason: 'cancelled', message: 'The run was cancelled.' },
      })
    } else if (error instanceof TemporalFailure) {
      closeMemo({ status: 'failed', error: rootCause(error) })
    }
    throw error
  }
}
