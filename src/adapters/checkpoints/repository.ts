/** The shadow repository of one workspace, and where things are kept in it. */
import { existsSync, readFileSync } from 'node:fs'
import { mkdir, realpath, rename, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { WaggleError } from '../../domain/errors.js'
import { createAtomically, unlessMissing } from '../fs/atomic.js'
import { isDiskFull, requireRoom } from '../fs/disk-space.js'
import { hashOf } from '../hash.js'
import { isWithin, userHome, waggleHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'
import { requireWorkspace } from '../workspace/folders.js'
import { monorepoRootOf } from '../workspace/monorepo.js'
import { type Git, gitWith, requireGit, isolatedEnv } from './git.js'
import { isLocked, withLock } from './lock.js'
import { recordFile } from './records.js'

export interface Repository {
  root: string
  /** The root of the monorepo that holds the workspace, or else the workspace. */
  top: string
  home: string
  folder: string
  gitDir: string
  env: Env
  git: Git
  locked<T>(name: string, work: (scratch: string) => Promise<T>): Promise<T>
  /** Whether any process holds that lock now. */
  isLocked(name: string): Promise<boolean>
}

export const formatSchema = z.object({ format: z.literal(1), root: z.string() })

const CONFIG = `[core]
  repositoryFormatVersion = 0
  fileMode = true
  symlinks = true
  protectNTFS = false
  quotePath = false
  fsync = loose-object
  fsyncMethod = batch
[gc]
  auto = 0
[merge]
  directoryRenames = false
[user]
  name = Waggle
  email = waggle@localhost
`
// This file outranks every .gitattributes.
export const ATTRIBUTES =
  '* -text -filter -ident !eol !working-tree-encoding !diff !merge !conflict-marker-size\n'

/** For a workspace that was renamed: a file with the name of its shadow repository, which stays where it is. */
export const pointerOf = (home: string, root: string): string => join(home, 'moved', hashOf(root, 12))

/** The paths of a workspace's shadow repository. Neither it nor the workspace needs to exist. */
export function shadowPaths(home: string, root: string, env: Env) {
  const pointer = pointerOf(home, root)
  const folder = join(home, 'shadows', existsSync(pointer) ? readFileSync(pointer, 'utf8') : hashOf(root, 12))
  const lockOf = (name: string) => join(folder, 'locks', hashOf(name, 12))
  return {
    folder,
    gitDir: join(folder, 'git'),
    /** Has a file for each run that needs the repository, whichever server and store that run is on. */
    users: usersOf({ folder }),
    format: recordFile(join(folder, 'shadow.json'), formatSchema),
    locked: <T>(name: string, work: (scratch: string) => Promise<T>): Promise<T> =>
      withLock(env, lockOf(name), (scratch) =>
        work(scratch).catch(async (error: unknown) => {
          // Node's write error names no path, and the user must know which disk to clear.
          if (isDiskFull(error)) await requireRoom(folder)
          throw error
        }),
      ),
    isLocked: (name: string) => isLocked(env, lockOf(name)),
  }
}

/** The lock for creating a repository, adding a run to its users, and removing it. */
export const LIFECYCLE_LOCK = 'create'

/** The lock for applying and settling landings. */
export const LANDING_LOCK = 'landing'

/** With a run's `uid`, the repository lasts until that run is pruned. */
export async function openRepository(workspace: string, env: Env, uid?: string): Promise<Repository> {
  requireWorkspace(workspace)
  const root = await requireProjectFolder(workspace, env)
  await requireGit(env)
  await mkdir(waggleHome(env), { recursive: true, mode: 0o700 })
  const home = await realpath(waggleHome(env))
  if (home === root)
    throw new WaggleError(`WAGGLE_HOME is the workspace ${root}. Set it to another folder.`, {
      code: 'setup',
    })

  const { folder, gitDir, users, format, locked, isLocked } = shadowPaths(home, root, env)
  await mkdir(folder, { recursive: true, mode: 0o700 })
  if (!(await format.read())) await format.write({ format: 1, root })
  if (!existsSync(gitDir) || (uid !== undefined && !existsSync(join(users, uid)))) {
    await locked(LIFECYCLE_LOCK, async (scratch) => {
      if (uid !== undefined) await createAtomically(join(users, uid), '')
      await create(gitDir, scratch)
    })
  }
  const git = gitWith({ cwd: folder, env: { ...isolatedEnv(env), GIT_DIR: gitDir } })
  return { root, top: monorepoRootOf(root, env), home, folder, gitDir, env, git, locked, isLocked }
}

/** Written by hand, since `git init` would take templates and a hash algorithm from the environment. */
async function create(gitDir: string, scratch: string): Promise<void> {
  if (existsSync(gitDir)) return
  const tempFolder = join(scratch, 'git')
  for (const part of ['objects', 'refs', 'info']) await mkdir(join(tempFolder, part), { recursive: true })
  const files = { HEAD: 'ref: refs/heads/none\n', config: CONFIG, 'info/attributes': ATTRIBUTES }
  for (const [name, text] of Object.entries(files))
    await writeFile(join(tempFolder, name), text, { flush: true })
  await rename(tempFolder, gitDir)
}

export async function requireProjectFolder(path: string, env: Env): Promise<string> {
  const folder = await unlessMissing(realpath(path))
  if (folder === undefined || !(await stat(folder)).isDirectory()) {
    throw new WaggleError(
      `${path} is not a folder. Name the project's folder with \`workspace\` (--workspace).`,
    )
  }
  if (await containsHome(folder, env)) {
    throw new WaggleError(
      `${folder} holds your whole home folder, which is too much to copy. Name the project's folder with \`workspace\` (--workspace).`,
    )
  }
  return folder
}

export async function containsHome(folder: string, env: Env): Promise<boolean> {
  const home = await unlessMissing(realpath(userHome(env)))
  return folder === '/' || (home !== undefined && isWithin(home, folder))
}

/**
 * Gives a tree or a blob a ref, to protect it from a garbage collection, which only a person starts. Writing the file
 * directly needs no git lock that could go stale.
 */
export async function keepObject({ gitDir }: Repository, id: string): Promise<string> {
  const ref = join(gitDir, 'refs', 'trees', id)
  if (!existsSync(ref)) await createAtomically(ref, `${id}\n`)
  return id
}

export const usersOf = ({ folder }: Pick<Repository, 'folder'>): string => join(folder, 'runs')
export const sessionsOf = ({ folder }: Pick<Repository, 'folder'>): string => join(folder, 'sessions')

export const checkCopiesOf = ({ folder }: Pick<Repository, 'folder'>): string => join(folder, 'checks')

export const landingsOf = ({ folder }: Pick<Repository, 'folder'>): string => join(folder, 'landings')

export const allRecordsOf = ({ folder }: Pick<Repository, 'folder'>): string => join(folder, 'folders')

/** Where a folder's index, journal and receipts are. */
export const recordsOf = (repository: Pick<Repository, 'folder'>, folder: string): string =>
  join(allRecordsOf(repository), hashOf(folder, 12))
