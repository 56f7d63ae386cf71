import type { Run } from '../run/run.js'
import { ownLoop, type LoopOptions } from './loop.js'
import { outsideLoop } from './outside-loop.js'
import { endingProcesses } from './processes.js'
import type { Agent } from './state.js'

/**
 * Works on the agent's inbox until it has finished, and returns its last reply. It keeps all its state in `agent`, so
 * that it can be called again with more: a failed check, a conflict or a note.
 */
type Executor = (run: Run, agent: Agent, options: LoopOptions) => Promise<string>

export const runAgent: Executor = (run, agent, options) => {
  const execute: Executor = agent.outside ? outsideLoop : ownLoop
  return endingProcesses(run, agent, () =>
    run.continuingAsNew(options.continueAsNew, () => execute(run, agent, options)),
  )
}
