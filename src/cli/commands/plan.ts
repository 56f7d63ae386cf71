import type { StartFlags } from '../flags/agent.js'
import type { CommandResult } from '../exit.js'
import { startAgent } from '../start-agent.js'

export default function plan(task: string, flags: StartFlags): Promise<CommandResult> {
  return startAgent('agentRun', { task, mode: 'plan' }, flags)
}
