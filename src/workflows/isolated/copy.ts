import type { AgentRunInput } from '../../domain/agent/input.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { workflowInfo } from '@temporalio/workflow'
import { updateMemo } from '../run/memo.js'
import type { Carried, RootRun } from '../run/root-run.js'

/** Opens the run, and gives the folder that its agents work in: the user's, or with `isolated` a copy of it. */
export async function openWorkspace(
  run: RootRun,
  input: AgentRunInput,
  carried: Carried<unknown> | undefined,
): Promise<WorkspaceRef> {
  const { isolated, output, mode, continues, forks, turn } = input
  const opened = await run.open(input, carried, { output, isolated })
  if (!isolated || carried) return opened
  updateMemo({ isolated })
  const { workspace, notice } = await run.onHost('copy the workspace').openCopy({
    root: opened.root,
    runId: workflowInfo().workflowId,
    after: continues?.uid,
    takesPlan: !forks && (mode === 'execute' || turn?.keepsPlan),
  })
  updateMemo({ copy: workspace.root })
  if (notice) run.notice(notice)
  return workspace
}

/** Does nothing unless the run is isolated. A copy that holds unlanded work stays. */
export async function closeCopy(run: RootRun, { copy }: WorkspaceRef): Promise<void> {
  if (copy) await run.onHost('remove the copy').closeCopy({ root: copy.of })
}
