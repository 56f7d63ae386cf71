import type { AgentFlags } from '../flags/agent.js'
import type { CommandResult } from '../exit.js'
import { startAgent } from '../start-agent.js'

export default function execute(note: string | undefined, flags: AgentFlags): Promise<CommandResult> {
  return startAgent('run', { task: note ?? 'Implement the plan.', mode: 'execute' }, flags)
}
