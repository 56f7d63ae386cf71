import { ApplicationFailure, WorkflowFailedError } from '@temporalio/client'
import { WaggleError, type ErrorCode } from '../../domain/errors.js'
import type { Server } from '../../temporal/index.js'
import type { RunResult } from '../runs/result.js'

/** The error for a run that failed on bad input that only its workflow could find, such as a URL that gives no page. */
export async function refusalOf(
  { client }: Server,
  { runId, status }: RunResult,
): Promise<WaggleError | undefined> {
  if (status !== 'failed') return undefined
  const cause = await client.workflow
    .getHandle(runId)
    .result()
    .then(
      () => undefined,
      (error: unknown) => error instanceof WorkflowFailedError && error.cause,
    )
  return cause instanceof ApplicationFailure && cause.type === 'refused'
    ? new WaggleError(cause.message, { code: cause.details?.[0] as ErrorCode | undefined })
    : undefined
}
