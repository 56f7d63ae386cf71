/** An agent's background processes: their end, and what the agent is told. */
import { currentRecords } from '../../adapters/shell/background/records.js'
import { agentOwner, ownedBy, runningIn, stopAll } from '../../adapters/shell/background/registry.js'
import { mountsCopies } from '../../adapters/shell/index.js'
import type { Facts, Told } from '../../domain/agent/facts.js'
import { processFacts } from '../../domain/agent/processes.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import type { Step } from '../step/context.js'

/** Ends the processes of an agent that has finished. Those of a held workspace go on. */
export const stopProcesses = ({ path }: { path: string }, { uid }: Step): Promise<void> =>
  stopAll(ownedBy(agentOwner(uid, path)), 'agent')

/** A check must not pass thanks to a server that the user will not have. So any that it could reach is stopped. */
export async function stopBeforeChecks(root: string, step: Step): Promise<void> {
  const isApart = mountsCopies(step.settings.sandbox !== 'off')
  const reachable = runningIn(root).filter(({ isPrivate }) => !isPrivate || !isApart)
  await stopAll(reachable, 'checks')
  for (const { record } of reachable)
    step.emit({
      type: 'notice',
      message: `Stopped \`${record.command}\`, since the checks must pass without it.`,
    })
}

export async function factsOfProcesses(
  { path, spec, told }: { path: string; spec: AgentSpec; told: Told },
  { store, uid, membership }: Step,
): Promise<Facts> {
  const { workspace, access } = spec
  // A planner may be a follow-up to an agent that started some.
  if (workspace.scratch || access === 'read') return {}
  return processFacts(
    await currentRecords(store, { uid, agent: path, workspace }, membership?.host),
    uid,
    told,
  )
}
