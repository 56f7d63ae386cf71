import type { RunData } from '../../adapters/store/run-data.js'
import type { EarlierRun } from '../../domain/agent/input.js'
import type { RunView } from './view.js'

/** The agents that a person talks to, the last to work first. */
const TOP_AGENTS = ['main', 'execute', 'plan']

/** The thread of a run's last agent. The memo lacks it if the run was terminated, or is of release 0.1.0. */
export async function lastThread(
  data: RunData,
  view: RunView | undefined,
): Promise<Pick<EarlierRun, 'thread' | 'agent'> | undefined> {
  if (view?.thread)
    return { thread: view.thread, agent: view.agent ?? (view.kind === 'agentRun' ? 'main' : 'execute') }
  for (const agent of TOP_AGENTS) {
    const record = await data.agent(agent).read()
    if (record) return { thread: { head: record.head, inbox: [] }, agent }
  }
  return undefined
}
