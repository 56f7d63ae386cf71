import type { StartFlags } from '../flags/agent.js'
import type { CommandResult } from '../exit.js'
import { startAgent } from '../start-agent.js'

export default function execute(note: string | undefined, flags: StartFlags): Promise<CommandResult> {
  return startAgent('agentRun', { task: note ?? 'Implement the plan.', mode: 'execute' }, flags)
}
