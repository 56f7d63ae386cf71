import { locationOf } from '../../domain/project/plan/invalid-plan.js'
import type { PlanProblem } from '../../domain/project/plan/index.js'
import { clean } from './clean.js'
import { bold, indent, lines, red, yellow } from './style.js'

function faultLine(fault: PlanProblem, kind: string): string {
  const [first = '', ...rest] = clean(fault.message).split('\n')
  // The fault of a cycle names its kind itself.
  const head = first.startsWith('ERROR:') ? red(first) : `${kind}: ${first}`
  return lines(`${bold(locationOf(fault))}: ${head}`, indent(rest.join('\n')))
}

export const faultLines = (errors: PlanProblem[], warnings: PlanProblem[] = []): string =>
  [
    ...errors.map((fault) => faultLine(fault, red('error'))),
    ...warnings.map((fault) => faultLine(fault, yellow('warning'))),
  ].join('\n')
