import type { StartFlags } from '../flags/agent.js'
import type { Report } from '../exit.js'
import { startAgent } from '../start-agent.js'

export default function plan(task: string, flags: StartFlags): Promise<Report> {
  return startAgent('agentRun', { task, mode: 'plan' }, flags)
}
