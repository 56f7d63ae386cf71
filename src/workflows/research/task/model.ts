import type { Activities } from '../../../activities/index.js'
import { OVER_BUDGET } from '../../../domain/run/budget.js'
import type { Proposed, Repair } from '../../../domain/run/proposals.js'
import { repaired } from '../../run/repair.js'
import { StepFailed, type Run } from '../../run/run.js'

/** The model will not take this one request. Other tasks may fare better, so the run goes on without it. */
const REFUSALS = ['bad_request', 'filtered']
const MIN_SHARE = 1 / 8

/** A task's proposal, repaired. A request that is too long is halved; one that is refused, or over the budget, throws `StepFailed`. */
export async function consult<Value>(
  run: Run,
  { what, summary }: { what: string; summary: string },
  attempt: (steps: Activities, tried: { share: number; repair?: Repair }) => Promise<Proposed<Value>>,
  firstShare = 1,
): Promise<{ value: Value; share: number }> {
  for (let share = firstShare; ; share /= 2) {
    const giveUpOn = (reason: string) =>
      REFUSALS.includes(reason) ||
      reason === OVER_BUDGET ||
      (reason === 'context_overflow' && share > MIN_SHARE)
    const steps = run.anywhere(summary, { giveUpOn })
    try {
      return { value: await repaired(run, what, (repair) => attempt(steps, { share, repair })), share }
    } catch (error) {
      if (!(error instanceof StepFailed && error.reason === 'context_overflow')) throw error
    }
  }
}
