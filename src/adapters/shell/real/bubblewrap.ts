import { execFile } from 'node:child_process'
import { statSync } from 'node:fs'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { messageOf } from '../../../domain/errors.js'
import { realPath } from '../../fs/follow-links.js'
import type { Env } from '../../secrets.js'
import { findProgram } from '../programs.js'
import type { ShellRequest } from '../request.js'
import { tempEnv, type Policy } from './policy.js'

// A PID namespace hides the worker and ends every descendant. With no capabilities, root cannot undo a mount.
const ISOLATION = [
  ...['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL'],
  ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
]

/** Being installed is not enough: AppArmor and containers often forbid the namespaces. */
export async function bubblewrapProblem(env: Env): Promise<string | undefined> {
  const bwrap = findProgram('bwrap', env)
  if (!bwrap) return 'bwrap is not on the PATH'
  try {
    await promisify(execFile)(bwrap, [...ISOLATION, '/bin/bash', '-c', ':'], { env: {}, timeout: 10_000 })
    return undefined
  } catch (error) {
    return messageOf(error).trim().split('\n').at(-1)
  }
}

/** `enter` joins a network namespace, which the command then keeps. */
export function inBubblewrap(
  argv: string[],
  policy: Policy,
  {
    env,
    workspace: { root, copy },
    hiddenSockets = [],
  }: Pick<ShellRequest, 'env' | 'workspace' | 'hiddenSockets'>,
  enter: string[] = [],
): string[] {
  const hiddenFolders = policy.hidden.filter((path) => statSync(path).isDirectory())
  // With systemd, the resolver's settings are a link into /run.
  const resolver = policy.allowNetwork ? realPath('/etc/resolv.conf') : undefined
  const readable = [...policy.readable, ...(resolver ? [resolver] : [])].filter((path) => path !== '/')

  // One mount for each path. A later entry wins.
  const mounts = new Map<string, string[]>()
  for (const path of readable) mounts.set(path, ['--ro-bind', path])
  mounts.set('/tmp', ['--bind', policy.temp])
  for (const path of [...policy.hidden, ...hiddenSockets]) mounts.set(path, ['--dev-bind', '/dev/null'])
  for (const path of hiddenFolders) mounts.set(path, ['--tmpfs'])
  for (const path of policy.writable) mounts.set(path, ['--bind', path])
  if (policy.lockedFile) {
    // A mount point cannot be renamed, so the file's folder is made one too.
    const folder = dirname(policy.lockedFile)
    if (!mounts.has(folder))
      mounts.set(folder, ['--bind', folder]).set(policy.lockedFile, ['--ro-bind', policy.lockedFile])
  }
  if (copy) mounts.set(copy.of, ['--bind', root])
  // The copy covers the workspace's own .git, so its objects are borrowed through a link that lies elsewhere.
  for (const path of copy?.objects ?? []) mounts.set(path, ['--ro-bind-try', realPath(path) ?? path])
  const outermostFirst = [...mounts].sort(([a], [b]) => a.length - b.length)

  return [
    ...enter,
    findProgram('bwrap', env, copy?.of ?? root) ?? '/usr/bin/bwrap',
    ...ISOLATION,
    ...(policy.allowNetwork || enter.length > 0 ? ['--share-net'] : []),
    ...outermostFirst.flatMap(([path, how]) => [...how, path]),
    ...outermostFirst.flatMap(([path, [how]]) => (how === '--tmpfs' ? ['--remount-ro', path] : [])),
    ...['--chdir', copy?.of ?? root, '/usr/bin/env', ...tempEnv(policy, '/tmp'), ...argv],
  ]
}
