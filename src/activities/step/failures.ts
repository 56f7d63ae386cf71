import { isDiskFull } from '../../adapters/fs/disk-space.js'
import { messageOf, StepError, WaggleError, withNext } from '../../domain/errors.js'
import { PASSING_REASONS } from '../../domain/run/wake.js'

const MAX_TRIES = 5

export function classify(error: unknown): StepError {
  if (error instanceof StepError) return error
  if (isDiskFull(error))
    return new StepError('disk_full', `The disk is full (${messageOf(error)}). Free some space.`)
  if (error instanceof WaggleError)
    return new StepError(error.code === 'forbidden' ? error.code : 'setup', withNext(error))
  return new StepError('unexpected', `A step failed: ${messageOf(error)}`, {})
}

/** For a cause that passes, the least time to wait for that. Undefined for any other. */
export const passesAfterMs = ({ reason, retry }: StepError): number | undefined =>
  retry && PASSING_REASONS.includes(reason) ? (retry.afterMs ?? 0) : undefined

/** How long to wait after this many failures, or undefined where the run should park. */
export function retryDelay(error: StepError, failures: number, isWoken = false): number | undefined {
  const { retry } = error
  if (!retry || failures >= MAX_TRIES) return undefined
  // One try shows that the outage goes on, and the workflow has the next wait.
  if (isWoken && passesAfterMs(error) !== undefined) return undefined
  return Math.max(retry.afterMs ?? 0, 1000 * 2 ** (failures - 1))
}
