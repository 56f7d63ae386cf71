import { WaggleError } from '../../errors.js'
import type { Fault } from './index.js'
import { count } from '../../text.js'

const PLAN_FILE = '.ctx/plan.md'

/** As compilers write it, so that an editor can jump there. */
export const placeOf = ({ line }: Fault): string => (line === undefined ? PLAN_FILE : `${PLAN_FILE}:${line}`)

/** Unlike other bad input, a plan can have many faults. The message lists them all. */
export class InvalidPlan extends WaggleError {
  readonly summary: string

  constructor(readonly faults: Fault[]) {
    const summary = `The plan has ${count(faults.length, 'error')}. Mend ${PLAN_FILE}, or plan again.`
    super([summary, ...faults.map((fault) => `${placeOf(fault)}: ${fault.message}`)].join('\n'), {
      code: 'invalid_plan',
    })
    this.summary = summary
  }
}
