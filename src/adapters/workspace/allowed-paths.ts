/** The file tools run outside the sandbox, so every path that they take passes through here. */
import type { Stats } from 'node:fs'
import { lstat, realpath } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { WaggleError } from '../../domain/errors.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { unlessMissing } from '../fs/atomic.js'
import { isWithin, waggleHome, workspaceConfig } from '../fs/paths.js'
import type { Env } from '../secrets.js'
import { policyFor, type Policy } from '../shell/real/policy.js'
import type { SeenFiles } from './seen-files.js'

/** `file` is a real path. */
export interface FileWrite {
  file: string
  old?: { bytes: Buffer; stats: Stats }
  bytes: Buffer
}

/** Keeps a checkpoint of a write, which it makes by calling `make`. */
export type RecordWrite = (write: FileWrite, make: () => Promise<void>) => Promise<void>

export interface PathScope {
  workspace: WorkspaceRef
  env: Env
  /** An extra folder that may be read, by its absolute path. */
  readable?: string
  /** Whether the agent's commands run in the sandbox, whose temp folder it may then use too. */
  isSandboxed?: boolean
  /** With this, a write over a change that the agent has not read is refused. */
  seen?: SeenFiles
  recordWrite?: RecordWrite
}

/** Follows every link in as much of the path as exists. */
async function resolveLinks(path: string): Promise<string> {
  const real = await unlessMissing(realpath(path))
  if (real !== undefined) return real
  if (await unlessMissing(lstat(path)))
    throw new WaggleError(`${basename(path)} is a link that leads nowhere. Name the file itself.`)
  return join(await resolveLinks(dirname(path)), basename(path))
}

function policyOfCommands(workspace: WorkspaceRef, env: Env): Promise<Policy> {
  const anyCommand = {
    command: '',
    timeoutMs: 0,
    signal: AbortSignal.abort(),
    readable: [],
    allowNetwork: false,
  }
  return policyFor({ ...anyCommand, workspace, env, access: 'write', sandbox: true })
}

/** Where a path under the Linux sandbox's /tmp lies on disk. Undefined for a folder that it shares with the machine. */
function inTemp(path: string, { temp, writable, readable, hidden }: Policy): string | undefined {
  if (process.platform !== 'linux' || !isWithin(path, '/tmp')) return undefined
  const entry = /^\/tmp\/[^/]+/.exec(path)?.[0]
  if (entry === undefined) return temp
  const isShared = [...writable, ...readable, ...hidden].some((mount) => isWithin(mount, entry))
  return isShared ? undefined : join(temp, relative('/tmp', path))
}

/** An absolute path in the workspace of which the agent has a copy stands for the same path in that copy. */
export const asNamed = (path: string, { workspace: { root, copy }, env }: PathScope): string =>
  copy && isWithin(path, copy.of) && !isWithin(path, waggleHome(env))
    ? join(root, relative(copy.of, path))
    : path

/** Resolves a path as the agent's shell would, and throws if it is off limits. The file need not exist. */
export async function locate(
  path: string,
  { workspace, env, readable, isSandboxed }: PathScope,
): Promise<string> {
  const { root, scratch } = workspace
  const named = asNamed(resolve(scratch ? '/' : root, path), { workspace, env })
  if (readable !== undefined && isWithin(named, readable)) {
    const real = await resolveLinks(named)
    if (isWithin(real, await resolveLinks(readable))) return real
  }
  const policy = scratch ? undefined : await policyOfCommands(workspace, env)
  const sandbox = isSandboxed ? policy : undefined
  const temporary = sandbox && isAbsolute(path) ? inTemp(named, sandbox) : undefined
  const real = await resolveLinks(scratch ? join(root, named) : (temporary ?? named))
  if (sandbox && isWithin(real, sandbox.temp)) return real
  if (!isWithin(real, root)) throw new WaggleError('It leads outside the workspace. Give a path inside it.')
  if (policy?.hidden.some((path) => isWithin(real, path) && !isWithin(root, path)))
    throw new WaggleError(
      "It is among the user's credentials or Waggle's own data, which agents may not touch.",
    )
  return real
}

/** Like `locate`, and also refuses paths in `.git` and the workspace's config. */
export async function locateToChange(path: string, scope: PathScope): Promise<string> {
  const real = await locate(path, scope)
  if (relative(scope.workspace.root, real).toLowerCase().split(sep).includes('.git'))
    throw new WaggleError('It is part of .git, where a change cannot be rewound. Use git in the shell.')
  if (real.toLowerCase() === workspaceConfig(scope.workspace.root).toLowerCase())
    throw new WaggleError(
      'It sets the checks and limits of later runs, so only the user changes it. Tell them what to put there.',
    )
  return real
}
