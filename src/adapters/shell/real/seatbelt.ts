/** The sandbox of macOS. Its profile is sandbox-runtime's, with rules of ours after it, since the last match wins. */
import { existsSync } from 'node:fs'
import type { WorkspaceRef } from '../../../domain/run/input.js'
import { isWithin } from '../../fs/paths.js'
import { tempEnv, type Policy } from './policy.js'

const SANDBOX_EXEC = '/usr/bin/sandbox-exec'

export const seatbeltProblem = (): string | undefined =>
  existsSync(SANDBOX_EXEC) ? undefined : 'sandbox-exec is missing'

// The library takes a path with * ? [ or ] for a pattern, and quotes ' for a shell. So Unicode's noncharacters,
// which are meant for such use, stand in for those while it writes the profile.
const SPECIAL = "*?[]'"
const STAND_INS = '\uFDD0\uFDD1\uFDD2\uFDD3\uFDD4'
const swap = (text: string, from: string, to: string) =>
  text.replace(/./g, (char) => to[from.indexOf(char)] ?? char)

async function libraryProfile({
  writable,
  readable,
  hidden,
  lockedFile,
  temp,
  allowNetwork,
}: Policy): Promise<string> {
  // The package's SandboxManager takes its socket options only from global state. Its version is pinned.
  const { getDefaultWritePaths, wrapCommandWithSandboxMacOS } = await import('./sandbox-runtime.js')
  const literal = (paths: string[]) => paths.map((path) => swap(path, SPECIAL, STAND_INS))
  const devices = getDefaultWritePaths().filter((path) => path.startsWith('/dev/'))
  const shown = [...writable, temp, ...readable].filter((path) =>
    hidden.some((folder) => path.startsWith(`${folder}/`)),
  )
  const wrapped = wrapCommandWithSandboxMacOS({
    command: 'true',
    binShell: '/bin/bash',
    needsNetworkRestriction: !allowNetwork,
    allowUnixSockets: literal([temp]),
    readConfig: { denyOnly: literal(hidden), allowWithinDeny: literal(shown) },
    writeConfig: {
      allowOnly: literal([...devices, ...writable, temp]),
      denyWithinAllow: literal(lockedFile ? [lockedFile] : []),
    },
  })
  const profile = / -p '(.*)' \S+ -c true$/s.exec(wrapped)?.[1]
  if (!profile) throw new Error('sandbox-runtime gave no Seatbelt profile.')
  // The library's own rules name the worker's folder, which may hold a quote.
  return swap(profile.replaceAll(`'"'"'`, "'"), STAND_INS, SPECIAL)
}

const subpath = (path: string) => `(subpath ${JSON.stringify(path)})`
const except = (filter: string, exceptions: string[]) =>
  `(require-all ${[filter, ...exceptions.map((exception) => `(require-not ${exception})`)].join(' ')})`

/** An entry of /tmp, or of the user's temp folder, which the system's own tools use whatever TMPDIR says. */
const IN_SHARED_TEMP = '^/private/(tmp|var/folders/[^/]+/[^/]+/T)/'

/** Seatbelt cannot give a command its own /tmp, so it gets the machine's, less what the policy covers there. */
function sharedTempRule({ writable, readable, hidden }: Policy, { copy }: WorkspaceRef): string {
  // The whole entry is left out, or a command could rename a folder above a path to get at it.
  const entries = [...writable, ...readable, ...hidden, copy?.of ?? ''].flatMap(
    (path) => new RegExp(`${IN_SHARED_TEMP}[^/]+`).exec(path)?.[0] ?? [],
  )
  const workerSockets = `(regex #"${IN_SHARED_TEMP}waggle-[0-9a-f]+(/|$)")`
  return `(allow file-write* ${except(`(regex #"${IN_SHARED_TEMP}")`, [workerSockets, ...[...new Set(entries)].map(subpath)])})`
}

/** The library hides a path only from reading, which is not enough where it lies in the workspace. */
const hiddenRules = ({ writable, hidden, temp }: Policy): string[] =>
  hidden
    .filter((path) => writable.some((folder) => isWithin(path, folder)))
    .map((path) => {
      const inside = [...writable, temp].filter((folder) => isWithin(folder, path))
      return `(deny file-write* file-write-create file-write-unlink ${except(subpath(path), inside.map(subpath))})`
    })

/**
 * Seatbelt has no private loopback. So a command may reach only ports on which nothing listened when it started:
 * its own servers, and not the Temporal server, which has no authentication.
 */
const loopbackRules = (busyPorts: number[]): string[] => [
  // A dual-stack socket's address does not match "localhost".
  '(allow network-bind (local ip "*:*"))',
  '(allow network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
  ...busyPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
]

/** Where `busyPorts` is not known, loopback stays closed. */
export async function inSeatbelt(
  argv: string[],
  policy: Policy,
  workspace: WorkspaceRef,
  busyPorts: number[] | undefined,
): Promise<string[]> {
  const profile = [
    await libraryProfile(policy),
    sharedTempRule(policy, workspace),
    ...hiddenRules(policy),
    ...(busyPorts && !policy.allowNetwork ? loopbackRules(busyPorts) : []),
  ].join('\n')
  return [SANDBOX_EXEC, '-p', profile, '/usr/bin/env', ...tempEnv(policy, policy.temp), ...argv]
}
