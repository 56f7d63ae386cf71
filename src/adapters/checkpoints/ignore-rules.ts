/** Which of a folder's files a snapshot holds. It depends on the folder as it is, never on earlier snapshots. */
import { writeFile } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { hashOf } from '../hash.js'
import { isWithin, type Name, nameOf, obstacleTo, splitRecords, statIn, textOf } from './names.js'
import type { Repository } from './repository.js'
import { inheritedRules, topOf, trackedIn } from './user-git.js'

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

const ALWAYS_IGNORED = [...DEPENDENCY_FOLDERS, ...CACHES, '*.waggle-draft', `*${CONFLICT_NOTE}`]
const VENV_SIGN = '/pyvenv.cfg'

/** Waggle's own folders, which no snapshot or copy holds even where the user's git tracks them. */
export function ownFolders({ home }: Repository, folder: string): Name[] {
  return ['.ctx', '.hive', ...(isWithin(home, folder) ? [nameOf(relative(folder, home))] : [])]
}

/** A copy of the workspace has no git of its own. It takes the workspace's rules, and `base` for what is tracked. */
export async function coveredNames(
  repository: Repository,
  folder: string,
  scratch: string,
  base?: Name[],
): Promise<Name[]> {
  const { git, env } = repository
  const own = ownFolders(repository, folder)
  const original = base ? repository.root : folder
  const top = await topOf(original, env)
  const rules = join(scratch, `${hashOf(folder)}.rules`)
  await writeFile(rules, top ? (await inheritedRules(original, top, env)).join('\n') : '', 'latin1')

  const ignored = [...ALWAYS_IGNORED, ...own.map((name) => `/${textOf(name).replace(/[\\*?[ ]/g, '\\$&')}`)]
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

  const names = new Set<Name>()
  for (const name of withoutVenvs(splitRecords(listing.output))) {
    // Git stops at a nested repository, and lists it with a slash.
    if (!name.endsWith('/')) names.add(name)
    else
      for (const inner of await coveredNames(repository, join(folder, textOf(name.slice(0, -1))), scratch))
        names.add(name + inner)
  }
  const passedOver = tracked.filter((name) => !names.has(name))
  await Promise.all(passedOver.map(async (name) => (await isFileOrLink(folder, name)) && names.add(name)))
  return [...names].filter((name) => !own.some((ours) => isWithin(name, ours)))
}

/** A virtual environment can have any name. */
function withoutVenvs(names: Name[]): Name[] {
  const venvs = names
    .filter((name) => name.endsWith(VENV_SIGN))
    .map((name) => name.slice(0, -VENV_SIGN.length))
  return names.filter((name) => !venvs.some((venv) => isWithin(name, venv)))
}

async function isFileOrLink(folder: string, name: Name): Promise<boolean> {
  if ((await obstacleTo(folder, name)) !== undefined) return false
  const stats = await statIn(folder, name)
  return stats !== undefined && (stats.isFile() || stats.isSymbolicLink())
}
