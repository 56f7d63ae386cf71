import type { Proposed, Repair } from '../../domain/run/proposals.js'
import { oneLine } from '../../domain/text.js'
import type { Run } from './run.js'

export const MAX_TRIES = 3

/**
 * Sends a proposal back to the model with its problems until it has none. After the last try, the part that passed is
 * used. If no part passed, the run parks, and `resume` starts a new round of tries.
 */
export async function repaired<Value>(
  run: Run,
  what: string,
  attempt: (repair?: Repair) => Promise<Proposed<Value>>,
): Promise<Value> {
  let repair: Repair | undefined
  let best: Value | undefined
  for (let tries = 1; ; tries++) {
    const { head, value, faults } = await attempt(repair)
    best = value ?? best
    const isLastTry = tries % MAX_TRIES === 0
    if (best !== undefined && (faults.length === 0 || isLastTry)) return best
    repair = { head, faults }
    if (isLastTry) {
      await run.park({
        reason: 'bad_output',
        message: `The model gave no usable ${what} in ${MAX_TRIES} tries (${oneLine(faults.join(' '), 200)}). Resume to try again, perhaps with another --model.`,
      })
    }
  }
}
