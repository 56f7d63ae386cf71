import { hiveFor } from '../open-hive.js'
import type { CommandResult } from '../exit.js'
import { clean } from '../views/clean.js'
import { bold, cyan, green, lines, red } from '../views/style.js'

function colourPatchLine(line: string): string {
  if (/^(diff --git|---|\+\+\+) /.test(line)) return bold(line)
  if (line.startsWith('@@')) return cyan(line)
  return line.startsWith('+') ? green(line) : line.startsWith('-') ? red(line) : line
}

export default async function diff(runId: string): Promise<CommandResult> {
  const json = await (await hiveFor()).get(runId).diff()
  const patch = json.patch.replace(/\n$/, '')
  return {
    json,
    // Piped output is left unchanged, so that the patch still applies.
    text: process.stdout.isTTY ? clean(patch).replace(/.+/g, colourPatchLine) : patch,
    problem: clean(lines(...json.notices, patch === '' && `Run ${runId} changed no files.`)),
  }
}
