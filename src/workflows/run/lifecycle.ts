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
import { describeIssues } from '../../domain/errors.js'
import { MEMO_FORMAT, type Memo, type Outcome } from '../../domain/run/memo.js'
import { MAX_RESULT_BYTES, STARTED_BY_WORKFLOW } from '../../domain/run/root.js'
import { bytesOf, fitForPublic } from '../../domain/run/sizes.js'
import { excerpt, oneLine } from '../../domain/text.js'
import { currentMemo, updateMemo } from './memo.js'
import type { RootRun } from './root-run.js'

const NOTHING_OPEN = { questions: undefined, planHash: undefined, next: undefined, nextSignal: undefined }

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

const close = (fields: Partial<Memo>): void =>
  updateMemo({ ...NOTHING_OPEN, interrupted: undefined, ...fields })

/** Ends the run as failed, for good. A step that can be mended parks instead. */
export const failure = (message: string): ApplicationFailure =>
  ApplicationFailure.nonRetryable(excerpt(message, MAX_FAILURE_CHARS), 'failed')

/** Ends a run that cannot start as it was asked to. */
export const refusal = (message: string): ApplicationFailure =>
  ApplicationFailure.nonRetryable(excerpt(message, MAX_FAILURE_CHARS), 'refused')

/** Bad input must fail the workflow. Any other error would be retried for ever as a faulty workflow task. */
export function readInput<Input>(schema: z.ZodType<Input>, input: unknown): Input {
  // This one should be retried: the run then waits, unharmed, for a worker that is new enough.
  if ((currentMemo().format ?? 0) > MEMO_FORMAT)
    throw new Error('This run was made by a newer Waggle. Upgrade this worker.')
  if (workflowInfo().parent) patched(STARTED_BY_WORKFLOW)
  const parsed = schema.safeParse(input)
  if (parsed.success) return parsed.data
  const error = `Invalid input: ${describeIssues(parsed.error)}`
  close({ format: MEMO_FORMAT, status: 'failed', error })
  throw refusal(error)
}

/** Stops the body as a cancel does, before Temporal would terminate it with no word of why. */
async function whileHistoryLasts(run: RootRun, body: () => Promise<Outcome>): Promise<Outcome> {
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

/** A shortened output would be a wrong one. One that history cannot hold goes to the store, which no parent reads. */
function asResult(outcome: Outcome): Outcome {
  const { output, ...rest } = outcome
  if (!workflowInfo().parent) return { ...fitForPublic(rest), output }
  if (bytesOf(outcome) <= MAX_RESULT_BYTES) return outcome
  throw failure(
    `The result is over ${MAX_RESULT_BYTES} bytes, which is more than Temporal passes to a parent workflow. Have the agent write large data to a file.`,
  )
}

/** Runs the body of a top-level workflow, and leaves in the memo how it ended. */
export async function runToEnd(run: RootRun, task: string, body: () => Promise<Outcome>): Promise<Outcome> {
  updateMemo({ format: MEMO_FORMAT, task: oneLine(task, 300) })
  try {
    const outcome = asResult(await whileHistoryLasts(run, body))
    for (const note of run.takeNotes()) run.notice(`No agent was left to read this note: ${note}`)
    close({ status: outcome.status, interrupted: outcome.interrupted })
    return outcome
  } catch (error) {
    if (isCancellation(error)) {
      close({
        status: 'interrupted',
        interrupted: { reason: 'cancelled', message: 'The run was cancelled.' },
      })
    } else if (error instanceof TemporalFailure) {
      close({ status: 'failed', error: rootCause(error) })
    }
    throw error
  }
}
