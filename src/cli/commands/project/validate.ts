import { briefWarnings, readProject } from '../../../client/index.js'
import { labelOf } from '../../../domain/project/plan/index.js'
import { count } from '../../../domain/text.js'
import type { WorkspaceFlags } from '../../flags/common.js'
import { EXIT, type CommandResult } from '../../exit.js'
import { clean } from '../../views/clean.js'
import { planProblemLines } from '../../views/plan-problems.js'
import { nameList } from '../../views/project.js'
import { factLines, green, lines, red } from '../../views/style.js'

export default async function validate({ workspace = '.' }: WorkspaceFlags): Promise<CommandResult> {
  const plan = await readProject({ root: workspace })
  const { errors } = plan
  const warnings = [...plan.warnings, ...(await briefWarnings(workspace, plan))]
  const valid = errors.length === 0
  const order = plan.order.map((key) => labelOf(plan, key))
  const ready = plan.ready.map((key) => labelOf(plan, key))
  const verdict = valid
    ? lines(
        `${green('✓')} The plan is valid: ${count(order.length, 'session')} in ${count(plan.phases.length, 'phase')}.`,
        factLines({ Order: clean(nameList(order, ' → ')), Ready: clean(nameList(ready)) }),
      )
    : !plan.missing && `${red('✗')} The plan has ${count(errors.length, 'error')}.`
  return {
    json: { valid, order, ready, errors, warnings },
    text: lines(planProblemLines(errors, warnings), verdict),
    code: valid ? EXIT.done : EXIT.badInput,
  }
}
