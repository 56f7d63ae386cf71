// Makes a trial's workspace, and reads what the trial has left on disk.
import { execFile } from 'node:child_process'
import { appendFile, mkdir, readdir, readFile, writeFile } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { promisify } from 'node:util'
import { isTempFile } from '../../src/adapters/fs/temp-files.js'
import { unlessMissing } from '../../src/adapters/fs/atomic.js'
import type { Files } from './account.js'
import type { Scenario } from './scenario.js'

const git = async (root: string, ...args: string[]) =>
  (await promisify(execFile)('git', args, { cwd: root })).stdout

export async function makeWorkspace(root: string, scenario: Scenario): Promise<void> {
  for (const [path, text] of Object.entries(scenario.files)) {
    await mkdir(dirname(join(root, path)), { recursive: true })
    await writeFile(join(root, path), text)
  }
  if (!scenario.git) return
  await git(root, 'init', '--quiet')
  await appendFile(
    join(root, '.git/config'),
    '[user]\nname = Test\nemail = test@example.com\n[commit]\ngpgSign = false\n',
  )
  await git(root, 'add', '.')
  await git(root, 'commit', '--quiet', '--no-verify', '--message', 'Start')
}

async function filesIn(folder: string): Promise<string[]> {
  const entries = (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? []
  const below = entries
    .filter(({ name }) => name !== '.git')
    .map((entry) => (entry.isDirectory() ? filesIn(join(folder, entry.name)) : [join(folder, entry.name)]))
  return (await Promise.all(below)).flat()
}

/** Leaves out what differs between two undisturbed runs: their folders and ports, the time, and hashes that cover those. */
export const comparable = (text: string, folder: string): string =>
  text
    .replaceAll(folder, '')
    .replace(/127\.0\.0\.1:\d+/g, 'LOOPBACK')
    .replace(/\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*Z?)?/g, 'TIME')
    .replace(/\b[0-9a-f]{12,}\b/g, 'HASH')

/** Every file of the workspace, state and reports too, and what git makes of them. */
export async function readWorkspace(folder: string, root: string, hasGit = false): Promise<Files> {
  const texts: Record<string, string[]> = {}
  for (const file of await filesIn(root)) {
    const text = await unlessMissing(readFile(file, 'utf8'))
    if (text !== undefined)
      (texts[comparable(relative(root, file), folder)] ??= []).push(comparable(text, folder))
  }
  // Files whose names differ only by a hash come in any order, and each of them counts.
  const found = Object.fromEntries(
    Object.entries(texts).flatMap(([path, all]) =>
      all.sort().map((text, at) => [at ? `${at} ${path}` : path, text]),
    ),
  )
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
  /** A compaction is a reply, but no step. */
  isSummary?: boolean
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
      const reply = value.usage?.outputTokens || undefined
      return { file, reply, isSummary: value.kind === 'compaction', result: value.text }
    }),
  )
}
