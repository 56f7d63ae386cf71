import type { StartFlags } from '../flags/agent.js'
import type { Report } from '../exit.js'
import { startAgent } from '../start-agent.js'

export default function run(task: string, flags: StartFlags & { plan: boolean }): Promise<Report> {
  return startAgent(flags.plan ? 'planAndExecute' : 'agentRun', { task }, flags)
}
