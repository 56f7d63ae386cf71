/** An agent's background processes: their end, and what the agent is told. */
import type { BackgroundProcess } from '../../adapters/shell/background/process.js'
import { currentRecords } from '../../adapters/shell/background/records.js'
import { agentOwner, ownedBy, runningIn, stopAll } from '../../adapters/shell/background/registry.js'
import { mountsCopies } from '../../adapters/shell/index.js'
import type { Facts, Told } from '../../domain/agent/facts.js'
import { processFacts } from '../../domain/agent/processes.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import type { Step } from '../step/context.js'

const REASONS = { agent: 'its agent has finished', checks: 'the checks must pass without it' }

/** Tells the user too, to whom the agent may just have said that its server is running. */
async function stopAndTell(
  chosen: BackgroundProcess[],
  cause: keyof typeof REASONS,
  step: Step,
): Promise<void> {
  const running = chosen.filter(({ isRunning }) => isRunning)
  await stopAll(chosen, cause)
  for (const { record } of running)
    step.emit({ type: 'notice', message: `Stopped \`${record.command}\`, since ${REASONS[cause]}.` })
}

/** Ends the processes of an agent that has finished. Those of a held workspace go on. */
export const stopProcesses = ({ path }: { path: string }, step: Step): Promise<void> =>
  stopAndTell(ownedBy(agentOwner(step.uid, path)), 'agent', step)

/** A check must not pass thanks to a server that the user will not have. So any that it could reach is stopped. */
export function stopBeforeChecks(root: string, step: Step): Promise<void> {
  const isApart = mountsCopies(step.settings.sandbox !== 'off')
  return stopAndTell(
    runningIn(root).filter(({ isPrivate }) => !isPrivate || !isApart),
    'checks',
    step,
  )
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
