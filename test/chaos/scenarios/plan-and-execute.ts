// A read-only sub-agent, a question, a revision and an approval, and then the work of agent-run.ts.
import { ask, delegate, openingOf, shell, type Steps } from '../agent-script.js'
import type { Scenario } from '../scenario.js'
import { agentRun, IS_STOCKED, withSubAgents, WORK } from './agent-run.js'

const draft = (version: string) => shell(`echo 'Plan, ${version}' > /.hive/plan.md; echo wrote ${version}`)

const PLANNING: Steps = [
  [delegate('explore', 'Scout'), ask('Which hive?')],
  [draft('first draft')],
  'Planned.',
  [draft('second draft')],
  'Revised.',
]

export const planAndExecute: Scenario = {
  ...agentRun,
  name: 'planAndExecute',
  runs: [{ start: ['run', 'Stock the hive', '--check', IS_STOCKED], revisions: 1 }],
  script: withSubAgents((request) =>
    (request.system + openingOf(request)).includes('Plan, second draft')
      ? ['executor', WORK]
      : ['planner', PLANNING],
  ),
}
