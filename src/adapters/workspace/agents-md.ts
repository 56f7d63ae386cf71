import { readdir } from 'node:fs/promises'
import { plainText } from '../../domain/text.js'
import { readText } from './edit.js'
import type { Reach } from './allowed-paths.js'

const NAMES = ['AGENTS.md', 'CLAUDE.md']

/** What a workspace tells its agents. A file that is blank, is no text or leads outside counts as missing. */
export async function readInstructions(reach: Reach): Promise<{ name: string; text: string } | undefined> {
  const present = (await readdir(reach.workspace.root).catch(() => [])).sort()
  const found = NAMES.flatMap((known) => present.filter((name) => name.toLowerCase() === known.toLowerCase()))
  for (const name of found) {
    const text = plainText(await readText(name, reach).catch(() => '')).trim()
    if (text !== '') return { name, text }
  }
  return undefined
}
