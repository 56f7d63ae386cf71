import { ApplicationFailure, patched } from '@temporalio/workflow'
import type { Action } from '../../domain/agent/dispatch.js'
import type { Run } from '../run/run.js'
import type { Agent } from './state.js'

export const startsProcess = (actions: Action[]): boolean =>
  actions.some((action) => action.kind === 'tool' && action.startsProcess) && patched('background-processes')

/**
 * Stops the agent's background processes once its work has ended or failed, so that none touches the files that are
 * checked or landed next. After a cancel, their worker stops them by itself.
 */
export async function endingProcesses<Result>(
  run: Run,
  agent: Agent,
  work: () => Promise<Result>,
): Promise<Result> {
  async function stop() {
    if (!agent.hasProcesses) return
    await run.onHost('stop background processes').stopProcesses({ path: agent.path })
    agent.hasProcesses = undefined
  }
  const result = await work().catch(async (error: unknown) => {
    if (error instanceof ApplicationFailure) await stop()
    throw error
  })
  await stop()
  return result
}
