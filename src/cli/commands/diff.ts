import { hiveFor } from '../open-hive.js'
import type { CommandResult } from '../exit.js'
import { clean } from '../views/clean.js'
import { patchView } from '../views/patch.js'
import { lines } from '../views/style.js'

export default async function diff(runId: string): Promise<CommandResult> {
  const json = await (await hiveFor()).get(runId).diff()
  const patch = json.patch.replace(/\n$/, '')
  return {
    json,
    // Piped output is left unchanged, so that the patch still applies.
    text: process.stdout.isTTY ? patchView(patch) : patch,
    problem: clean(lines(...json.notices, patch === '' && `Run ${runId} changed no files.`)),
  }
}
