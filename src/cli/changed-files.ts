import type { FileChange, Hive, RunResult } from '../client/index.js'

/** The files that a plain run has changed, once it has been let to work. Other kinds of run have their own reports. */
export async function filesOf(
  hive: Hive,
  { runId, kind, phase }: RunResult,
): Promise<FileChange[] | undefined> {
  const isPlain = kind === 'agentRun' || kind === 'planAndExecute'
  return isPlain && phase === 'executing' ? hive.get(runId).changedFiles() : undefined
}
