import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import type { Loopback } from '../loopback/index.js'
import { tunnelTo } from '../loopback/tunnel.js'
import type { Confinement } from '../request.js'

/** The ports in the output of macOS's netstat. A worker is connected to Temporal, so an empty table was withheld. */
export function listeningIn(table: string): number[] | undefined {
  if (!/^tcp/m.test(table)) return undefined
  const ports = [...table.matchAll(/^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s.*\bLISTEN\b/gm)]
  return [...new Set(ports.map(([, port]) => Number(port)))]
}

/** The TCP ports on which something listens on this Mac, or undefined if they cannot be listed. */
const busyPorts = (): Promise<number[] | undefined> =>
  promisify(execFile)('/usr/sbin/netstat', ['-an', '-p', 'tcp'], {
    env: {},
    timeout: 10_000,
    maxBuffer: Infinity,
  }).then(
    ({ stdout }) => listeningIn(stdout),
    () => undefined,
  )

/** Seatbelt cannot forward a port, so a command connects to it directly, if the proxy would have let it through. */
async function allowedByProxy({ proxySocket, hostPorts = [] }: Confinement): Promise<number[]> {
  if (proxySocket === undefined) return []
  const tries = await Promise.allSettled(
    hostPorts.map(async (port) => (await tunnelTo(port, proxySocket)).destroy()),
  )
  return hostPorts.filter((_, index) => tries[index]?.status === 'fulfilled')
}

/** The busy ports that a command on macOS may not connect to. */
export async function closedPorts(request: Confinement, loopback?: Loopback): Promise<number[] | undefined> {
  const [busy, allowed, own = []] = await Promise.all([
    busyPorts(),
    allowedByProxy(request),
    request.ownPorts?.(),
  ])
  const open = [loopback?.proxyPort, ...allowed, ...own]
  return busy?.filter((port) => !open.includes(port))
}
