import type { AgentFlags } from '../flags/agent.js'
import type { CommandResult } from '../exit.js'
import { startAgent } from '../start-agent.js'

export default function plan(task: string, flags: AgentFlags): Promise<CommandResult> {
  return startAgent('run', { task, mode: 'plan' }, flags)
}
