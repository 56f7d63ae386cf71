import { commands } from '../../domain/commands.js'
import { OVER_BUDGET } from '../../domain/run/budget.js'
import { oneLine } from '../../domain/text.js'
import { repaired } from '../run/repair.js'
import type { Run } from '../run/run.js'
import { StepFailed } from '../run/step.js'
import { eachWithinBudget } from './budget.js'
import type { ResearchRun } from './research-run.js'
import { UNLESS_LOCAL } from './source-step.js'

/**
 * Has the judge give its verdicts on stored batches of claims. If it fails, they stay unjudged and the research goes on.
 * `owner` is the task or report that pays.
 */
export async function judge(
  run: Run,
  owner: string,
  { batches }: { batches: string[] },
): Promise<{ failure?: string; wasCut?: true }> {
  const outcome: { failure?: string; wasCut?: true } = {}
  await eachWithinBudget(run, batches, async (batch) => {
    try {
      await repaired(run, 'verdicts', (repair) =>
        run.anywhere('model: judge the claims', UNLESS_LOCAL).judgeClaims({ owner, batch, repair }),
      )
    } catch (error) {
      if (!(error instanceof StepFailed)) throw error
      if (error.reason === OVER_BUDGET) outcome.wasCut = true
      else outcome.failure = error.message
    }
  })
  return outcome
}

export const judgeFailed = ({ ledgerRef }: ResearchRun, cause: string): string =>
  `The judge failed, so some claims are unjudged, and do not count. ${oneLine(cause, 400)} Once the run has ended, \`${commands.continueResearch(ledgerRef.dir)}\` judges them.`
