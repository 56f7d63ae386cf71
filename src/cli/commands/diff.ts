import type { WorkspaceFlags } from '../flags/common.js'
import { runOrLatest } from '../latest-run.js'
import { hiveFor } from '../open-hive.js'
import type { CommandResult } from '../exit.js'
import { clean } from '../views/clean.js'
import { patchView } from '../views/patch.js'
import { lines } from '../views/style.js'

export default async function diff(named: string | undefined, flags: WorkspaceFlags): Promise<CommandResult> {
  const hive = await hiveFor()
  const runId = await runOrLatest(hive, named, flags)
  const json = await hive.get(runId).diff()
  const patch = json.patch.replace(/\n$/, '')
  return {
    json,
    // Piped output is left unchanged, so that the patch still applies.
    text: process.stdout.isTTY ? patchView(patch) : patch,
    problem: clean(lines(...json.notices, patch === '' && `Run ${runId} changed no files.`)),
  }
}
