// What a trial has left on disk.
import { readdir, readFile } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { isTempFile } from '../../src/adapters/fs/temp-files.js'
import { unlessMissing } from '../../src/adapters/fs/atomic.js'
import { git } from './scenarios.js'

async function filesIn(folder: string): Promise<string[]> {
  const entries = (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? []
  const below = entries
    .filter(({ name }) => name !== '.git')
    .map((entry) => (entry.isDirectory() ? filesIn(join(folder, entry.name)) : [join(folder, entry.name)]))
  return (await Promise.all(below)).flat()
}

/** Leaves out what differs between two undisturbed runs: their folders, the time, and hashes that cover either. */
export const comparable = (text: string, folder: string): string =>
  text
    .replaceAll(folder, '')
    .replace(/\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*Z?)?/g, 'TIME')
    .replace(/\b[0-9a-f]{12,}\b/g, 'HASH')

/** Every file of the workspace, state and reports too, and what git makes of them. */
export async function readWorkspace(folder: string, root: string, hasGit = false) {
  const found: Record<string, string> = {}
  for (const file of await filesIn(root))
    found[comparable(relative(root, file), folder)] = comparable(await readFile(file, 'utf8'), folder)
  if (!hasGit) return found
  // Sessions that work side by side land in any order.
  const commits = (await git(root, 'log', '--format=%x00%s', '--name-status')).split('\0')
  return {
    ...found,
    'git log': commits
      .map((commit) => commit.trim())
      .sort()
      .join('\n'),
    'git status': await git(root, 'status', '--short'),
  }
}

export interface Stored {
  file: string
  /** The serial number of a model's reply. */
  reply?: number
  /** The text of a tool's result. */
  result?: string
}

/** Read from the store's files, so that no code under test vouches for itself. */
export async function readStore(home: string): Promise<Stored[]> {
  const files = (await filesIn(join(home, 'store/runs'))).filter(
    (file) => /\/steps\//.test(file) && !isTempFile(file),
  )
  return Promise.all(
    files.map(async (file) => {
      const { value } = JSON.parse(await readFile(file, 'utf8'))
      return { file, reply: value.kind === 'turn' ? value.usage.outputTokens : undefined, result: value.text }
    }),
  )
}
