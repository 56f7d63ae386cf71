import type { AgentFlags } from '../flags/agent.js'
import type { CommandResult } from '../exit.js'
import { startAgent } from '../start-agent.js'

export default function run(task: string, flags: AgentFlags & { plan: boolean }): Promise<CommandResult> {
  return startAgent(flags.plan ? 'planAndExecute' : 'run', { task }, flags)
}
