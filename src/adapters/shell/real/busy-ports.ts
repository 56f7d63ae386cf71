import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

/** The ports in the output of macOS's netstat. A worker is connected to Temporal, so an empty table was withheld. */
export function listeningIn(table: string): number[] | undefined {
  if (!/^tcp/m.test(table)) return undefined
  const ports = [...table.matchAll(/^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s.*\bLISTEN\b/gm)]
  return [...new Set(ports.map(([, port]) => Number(port)))]
}

/** The TCP ports on which something listens on this Mac, or undefined if they cannot be listed. */
export const busyPorts = (): Promise<number[] | undefined> =>
  promisify(execFile)('/usr/sbin/netstat', ['-an', '-p', 'tcp'], {
    env: {},
    timeout: 10_000,
    maxBuffer: Infinity,
  }).then(
    ({ stdout }) => listeningIn(stdout),
    () => undefined,
  )
