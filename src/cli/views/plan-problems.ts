import { locationOf } from '../../domain/project/plan/invalid-plan.js'
import type { PlanProblem } from '../../domain/project/plan/index.js'
import { clean } from './clean.js'
import { bold, indent, lines, red, yellow } from './style.js'

function problemLine(problem: PlanProblem, severity: string): string {
  const [first = '', ...rest] = clean(problem.message).split('\n')
  // The message for a dependency cycle has its own "ERROR:" prefix.
  const head = first.startsWith('ERROR:') ? red(first) : `${severity}: ${first}`
  return lines(`${bold(locationOf(problem))}: ${head}`, indent(rest.join('\n')))
}

export const planProblemLines = (errors: PlanProblem[], warnings: PlanProblem[] = []): string =>
  [
    ...errors.map((problem) => problemLine(problem, red('error'))),
    ...warnings.map((problem) => problemLine(problem, yellow('warning'))),
  ].join('\n')
