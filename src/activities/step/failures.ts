import { isDiskFull } from '../../adapters/fs/disk-space.js'
import { messageOf, StepError, WaggleError, withNext } from '../../domain/errors.js'

const MAX_TRIES = 5

export function classify(error: unknown): StepError {
  if (error instanceof StepError) return error
  if (isDiskFull(error))
    return new StepError('disk_full', `The disk is full (${messageOf(error)}). Free some space.`)
  if (error instanceof WaggleError) return new StepError('setup', withNext(error))
  return new StepError('unexpected', `A step failed: ${messageOf(error)}`, {})
}

/** How long to wait after this many failures, or undefined where the run should park. */
export function retryDelay({ retry }: StepError, failures: number): number | undefined {
  if (!retry || failures >= MAX_TRIES) return undefined
  return Math.max(retry.afterMs ?? 0, 1000 * 2 ** (failures - 1))
}
