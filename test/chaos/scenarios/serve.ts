// The run of plan-and-execute.ts, started, answered and reviewed over HTTP. The process that is killed is `serve`.
import type { Scenario } from '../scenario.js'
import { IS_STOCKED } from './agent-run.js'
import { planAndExecute } from './plan-and-execute.js'

export const serve: Scenario = {
  ...planAndExecute,
  name: 'serve',
  runs: [{ start: { kind: 'planAndExecute', task: 'Stock the hive', check: [IS_STOCKED] }, revisions: 1 }],
}
