/** Recognises Temporal under any name. A command that reached it could start a run with no sandbox. */
import { WaggleError } from '../../domain/errors.js'
import { destinationOf, splitEntry, type Destination } from '../../domain/network/hosts.js'
import type { Settings } from '../../domain/run/settings.js'
import { isLocal, plainAddress, resolveHost, withoutBrackets, type Addresses } from '../addresses.js'
import type { Env } from '../secrets.js'
import { devServerPorts } from './dev-server-ports.js'

const DEFAULT_PORT = 7233
/** A dev server's UI listens this far above its own port, unless told otherwise. */
const UI_OFFSET = 1000
/** A server that restarts gets other ports, so what was found is soon stale. */
const FRESH_MS = 1000

const LOOPBACK: Addresses = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
]

/** Undefined if the host does not resolve. `localhost` needs no resolver (RFC 6761). */
export const addressesOf = (host: string): Promise<Addresses | undefined> =>
  /(^|\.)localhost$/.test(host)
    ? Promise.resolve(LOOPBACK)
    : resolveHost(withoutBrackets(host)).catch(() => undefined)

const THIS_MACHINE = 'localhost'

/** Every name for the machine that a host leads to. Two hosts that share one are the same machine. */
const namesOf = (host: string, addresses: Addresses | undefined): string[] => [
  host,
  ...(addresses ?? []).map(({ address }) => (isLocal(address) ? THIS_MACHINE : plainAddress(address))),
]

function configuredIn({ TEMPORAL_ADDRESS = '', TEMPORAL_UI_URL = '' }: Env): Destination[] {
  const { host, port = DEFAULT_PORT } = splitEntry(TEMPORAL_ADDRESS.trim())
  const urls = [`http://${host}:${port}`, `http://${host}:${port + UI_OFFSET}`, TEMPORAL_UI_URL.trim()]
  return host ? urls.flatMap((text) => URL.parse(text) ?? []).flatMap((url) => destinationOf(url) ?? []) : []
}

function briefly<Value>(find: () => Promise<Value>): () => Promise<Value> {
  let found: { value: Promise<Value>; at: number } | undefined
  return () => {
    if (!found || Date.now() - found.at > FRESH_MS) found = { value: find(), at: Date.now() }
    return found.value
  }
}

/** With no `port`, it asks about every port of another machine. */
export type TemporalTest = (
  destination: { host: string; port?: number },
  addresses: Addresses | undefined,
) => Promise<boolean>

export function temporalTest(env: Env): TemporalTest {
  const localPorts = briefly(devServerPorts)
  const configured = briefly(() =>
    Promise.all(
      configuredIn(env).map(async ({ host, port }) => ({
        port,
        names: namesOf(host, await addressesOf(host)),
      })),
    ),
  )
  return async ({ host, port }, addresses) => {
    const names = namesOf(host, addresses)
    const isHere = names.includes(THIS_MACHINE)
    if (isHere && port !== undefined && (await localPorts()).includes(port)) return true
    return (await configured()).some(
      (server) =>
        (port === undefined ? !isHere : server.port === port) &&
        server.names.some((name) => names.includes(name)),
    )
  }
}

/** Refuses a list of hosts that names Temporal. */
export async function requireNoTemporal({ allowHosts = [] }: Settings, env: Env): Promise<void> {
  const isTemporal = temporalTest(env)
  await Promise.all(
    allowHosts.map(async (entry) => {
      const named = splitEntry(entry)
      if (named.host.startsWith('*') || !(await isTemporal(named, await addressesOf(named.host)))) return
      const fix = named.port === undefined ? `Name another port, as in ${entry}:8080` : 'Leave it out'
      throw new WaggleError(
        `The host ${entry} cannot be allowed: Temporal listens there, and a command could use it to leave the sandbox. ${fix}.`,
      )
    }),
  )
}
