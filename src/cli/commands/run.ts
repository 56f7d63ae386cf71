import type { StartFlags } from '../flags/agent.js'
import type { CommandResult } from '../exit.js'
import { startAgent } from '../start-agent.js'

export default function run(task: string, flags: StartFlags & { plan: boolean }): Promise<CommandResult> {
  return startAgent(flags.plan ? 'planAndExecute' : 'agentRun', { task }, flags)
}
