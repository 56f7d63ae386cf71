import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Outcome } from '../../domain/run/memo.js'
import { closeCopy } from '../isolated/copy.js'
import { runUntilLanded } from '../isolated/until-landed.js'
import type { RootRun } from '../run/root-run.js'
import { runUntilChecked } from './checks.js'
import type { LoopOptions } from './loop.js'
import type { Agent } from './state.js'

/** Runs an agent that writes, and its checks: in the user's folder, or in a copy from which its work then lands. */
export async function doTheWork(
  run: RootRun,
  agent: Agent,
  workspace: WorkspaceRef,
  loop: LoopOptions,
): Promise<Outcome> {
  const { root, copy } = workspace
  const outcome: Outcome = copy
    ? await runUntilLanded(run, agent, copy.of, loop)
    : { status: 'complete', ...(await runUntilChecked(run, agent, root, loop)) }
  await closeCopy(run, workspace)
  return outcome.status === 'complete' ? { ...outcome, output: agent.output } : outcome
}
