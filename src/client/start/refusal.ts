import { ApplicationFailure, WorkflowFailedError } from '@temporalio/client'
import { WaggleError } from '../../domain/errors.js'
import type { Engine } from '../engine.js'
import type { RunResult } from '../runs/result.js'

/** Bad input that only the workflow could find, such as a URL that gives no page. Its run has ended. */
export class Refusal extends WaggleError {}

export function unlessRefused(engine: Engine, work: () => Promise<RunResult>): Promise<RunResult> {
  return engine.connected(async ({ client }) => {
    const result = await work()
    if (result.status !== 'failed') return result
    const cause = await client.workflow
      .getHandle(result.runId)
      .result()
      .then(
        () => undefined,
        (error: unknown) => error instanceof WorkflowFailedError && error.cause,
      )
    if (cause instanceof ApplicationFailure && cause.type === 'refused') throw new Refusal(cause.message)
    return result
  })
}
