import { WaggleError } from '../../errors.js'
import type { PlanProblem } from './index.js'
import { count } from '../../text.js'

const PLAN_FILE = '.ctx/plan.md'

/** `file:line`, so that an editor can jump there. */
export const locationOf = ({ line }: PlanProblem): string =>
  line === undefined ? PLAN_FILE : `${PLAN_FILE}:${line}`

/** A plan can have many errors, so this message lists them all, one on each line. */
export class InvalidPlan extends WaggleError {
  readonly summary: string

  constructor(readonly faults: PlanProblem[]) {
    const summary = `The plan has ${count(faults.length, 'error')}. Fix ${PLAN_FILE}, or plan again.`
    super([summary, ...faults.map((problem) => `${locationOf(problem)}: ${problem.message}`)].join('\n'), {
      code: 'invalid_plan',
    })
    this.summary = summary
  }
}
