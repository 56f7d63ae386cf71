/** Which of a folder's files a snapshot holds. It depends on the folder as it is, never on earlier snapshots. */
import { writeFile } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { isWithin } from '../fs/paths.js'
import { hashOf } from '../hash.js'
import {
  fromBytePath,
  obstacleTo,
  spellingOf,
  splitRecords,
  statIn,
  toBytePath,
  type BytePath,
} from './names.js'
import type { Repository } from './repository.js'
import { inheritedRules, repositoryRootOf, trackedIn } from './user-git.js'

export const DEPENDENCY_FOLDERS = ['node_modules', 'bower_components', '.venv', '__pypackages__']
export const CACHES = [
  '__pycache__',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
  '.tox',
  '.nox',
  '.pnpm-store',
]
export const CONFLICT_NOTE = '.waggle-conflict'

export const ALWAYS_IGNORED = [...DEPENDENCY_FOLDERS, ...CACHES, '*.waggle-draft', `*${CONFLICT_NOTE}`]
export const VENV_MARKER = 'pyvenv.cfg'

/** Waggle's own folders, which no snapshot or copy holds even where the user's git tracks them. */
export function ownFolders({ home }: Repository, folder: string): BytePath[] {
  return ['.ctx', '.hive', ...(isWithin(home, folder) ? [toBytePath(relative(folder, home))] : [])]
}

/** The files that a snapshot holds. A session's copy uses the workspace's ignore rules, and `base` as its tracked files. */
export async function snapshotPaths(
  repository: Repository,
  folder: string,
  scratch: string,
  base?: BytePath[],
): Promise<BytePath[]> {
  const { git, env } = repository
  const own = ownFolders(repository, folder)
  const original = base ? repository.root : folder
  const top = await repositoryRootOf(original, env)
  const rules = join(scratch, `${hashOf(folder)}.rules`)
  await writeFile(rules, top ? (await inheritedRules(original, top, env)).join('\n') : '', 'latin1')

  const ignored = [
    ...ALWAYS_IGNORED,
    ...own.map((name) => `/${fromBytePath(name).replace(/[\\*?[ ]/g, '\\$&')}`),
  ]
  const [listing, tracked] = await Promise.all([
    // Against an index that does not exist, every file is an "other".
    git(
      ['ls-files', '-z', '--others', '--exclude-per-directory=.gitignore', `--exclude-from=${rules}`].concat(
        ignored.map((rule) => `--exclude=${rule}`),
      ),
      { cwd: folder, env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(scratch, 'no-index') } },
    ),
    base ?? (top ? trackedIn(folder, top, env) : []),
  ])

  const names = new Set<BytePath>()
  for (const name of withoutVenvs(splitRecords(listing.output))) {
    // Git stops at a nested repository, and lists it with a slash.
    if (!name.endsWith('/')) names.add(name)
    else
      for (const inner of await snapshotPaths(
        repository,
        join(folder, fromBytePath(name.slice(0, -1))),
        scratch,
      ))
        names.add(name + inner)
  }
  const trackedButIgnored = tracked.filter((name) => !names.has(name))
  await Promise.all(
    trackedButIgnored.map(
      async (name) => (await isFileOrLink(folder, name).catch(() => false)) && names.add(name),
    ),
  )
  return [...names].filter((name) => !own.some((ours) => isWithin(name, ours)))
}

/** A virtual environment can have any name. */
function withoutVenvs(names: BytePath[]): BytePath[] {
  const venvs = names
    .filter((name) => name.endsWith(`/${VENV_MARKER}`))
    .map((name) => name.slice(0, name.lastIndexOf('/')))
  return names.filter((name) => !venvs.some((venv) => isWithin(name, venv)))
}

/** Git's index keeps the old name of a file that was renamed only in letter case. */
export async function isFileOrLink(folder: string, name: BytePath): Promise<boolean> {
  if ((await obstacleTo(folder, name)) !== undefined) return false
  const stats = await statIn(folder, name)
  return (
    stats !== undefined &&
    (stats.isFile() || stats.isSymbolicLink()) &&
    (await spellingOf(folder, name)) === name
  )
}
