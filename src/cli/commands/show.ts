import { editedFiles } from '../../domain/run/edits.js'
import type { WorkspaceFlags } from '../flags/common.js'
import { runOrLatest } from '../latest-run.js'
import { hiveFor } from '../open-hive.js'
import type { CommandResult } from '../exit.js'
import { filesOf } from '../changed-files.js'
import { showView } from '../views/show.js'

export default async function show(
  named: string | undefined,
  flags: WorkspaceFlags & { steps?: boolean; diff?: boolean; follow?: boolean },
): Promise<CommandResult> {
  if (flags.diff) return (await import('./diff.js')).default(named, flags)
  const hive = await hiveFor()
  const runId = await runOrLatest(hive, named, flags)
  if (flags.follow) return (await import('./follow.js')).default(runId)
  const handle = hive.get(runId)
  const [result, steps] = await Promise.all([handle.status(), flags.steps ? handle.steps() : undefined])
  const run = { ...result, steps, files: await filesOf(hive, result) }
  // The plan may be in a store that this machine does not have.
  const review = result.planHash ? await handle.pendingReview().catch(() => undefined) : undefined
  return { json: run, text: showView({ ...run, edits: review && editedFiles(review) }) }
}
