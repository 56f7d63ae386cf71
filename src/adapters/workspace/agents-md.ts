import { readdir } from 'node:fs/promises'
import { plainText } from '../../domain/text.js'
import { readText } from './edit.js'
import type { PathScope } from './allowed-paths.js'

const NAMES = ['AGENTS.md', 'CLAUDE.md']

/** Reads AGENTS.md or CLAUDE.md. A file that is blank, binary or a link out of the workspace counts as missing. */
export async function readInstructions(
  scope: PathScope,
): Promise<{ name: string; text: string } | undefined> {
  const present = (await readdir(scope.workspace.root).catch(() => [])).sort()
  const found = NAMES.flatMap((known) => present.filter((name) => name.toLowerCase() === known.toLowerCase()))
  for (const name of found) {
    const text = plainText(await readText(name, scope).catch(() => '')).trim()
    if (text !== '') return { name, text }
  }
  return undefined
}
