import type { Activities } from '../../../activities/index.js'
import type { Proposed, Repair } from '../../../domain/run/proposals.js'
import { repaired } from '../../run/repair.js'
import type { Run } from '../../run/run.js'
import { StepFailed } from '../../run/step.js'
import { endsTask } from '../budget.js'

const MIN_PROMPT_SHARE = 1 / 8

/**
 * Gets a valid proposal from the model, halving the prompt while it is too long. Throws `StepFailed` if the
 * request is rejected or over the budget.
 */
export async function proposeForTask<Value>(
  run: Run,
  { what, summary }: { what: string; summary: string },
  attempt: (steps: Activities, options: { share: number; repair?: Repair }) => Promise<Proposed<Value>>,
  firstShare = 1,
): Promise<{ value: Value; share: number }> {
  for (let share = firstShare; ; share /= 2) {
    const giveUpOn = (reason: string) =>
      endsTask(reason) || (reason === 'context_overflow' && share > MIN_PROMPT_SHARE)
    const steps = run.anywhere(summary, { giveUpOn })
    try {
      return { value: await repaired(run, what, (repair) => attempt(steps, { share, repair })), share }
    } catch (error) {
      if (!(error instanceof StepFailed && error.reason === 'context_overflow')) throw error
    }
  }
}
