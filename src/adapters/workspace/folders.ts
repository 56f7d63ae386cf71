import { mkdirSync, realpathSync, statSync } from 'node:fs'
import { join, resolve, sep } from 'node:path'
import { StepError, WaggleError } from '../../domain/errors.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { waggleHome } from '../fs/paths.js'
import { hashOf } from '../hash.js'
import type { Env } from '../secrets.js'

const scratchFolder = (env: Env): string => join(waggleHome(env), 'scratch')

const isFolder = (path: string): boolean => {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

export function findWorkspace(path: string, env: Env): WorkspaceRef {
  if (!isFolder(path)) {
    throw new WaggleError(
      `The workspace ${resolve(path)} is not a folder. Create it, or name one that exists.`,
      { field: 'workspace' },
    )
  }
  const root = realpathSync(path)
  const scratch = scratchFolder(env)
  return { root, scratch: isFolder(scratch) && root.startsWith(realpathSync(scratch) + sep) }
}

/** Parks the run if its folder is gone. Otherwise a read would see an empty folder, and a write would recreate it. */
export function requireWorkspace(root: string): void {
  if (isFolder(root)) return
  throw new StepError(
    'folder_gone',
    `The folder ${root} is gone. Put it back, resume with --workspace if it was renamed, or cancel the run. See docs/operations/troubleshooting.md if you have no copy.`,
  )
}

export function makeScratchWorkspace(name: string, env: Env): WorkspaceRef {
  const root = join(scratchFolder(env), name)
  mkdirSync(root, { recursive: true, mode: 0o700 })
  return findWorkspace(root, env)
}

/** What the sandbox shows as /tmp. The machine's own holds other programs' files and sockets, such as ssh-agent's. */
export const tempFolder = (env: Env, root: string): string => join(waggleHome(env), 'tmp', hashOf(root, 16))

/** Where a run's long outputs are kept whole, for its agents to read with the shell. */
export const outputsFolder = (env: Env, uid: string): string => join(waggleHome(env), 'outputs', uid)
