/** Keeps requests for addresses that the user did not name away from private networks. */
import type { LookupOptions } from 'node:dns'
import { isIP } from 'node:net'
import { buildConnector } from 'undici'
import {
  addressForProxy,
  isInternalName,
  isPublic,
  lookupBy,
  resolveHost,
  TRUST_HINT,
  trustsProxy,
  withoutBrackets,
} from '../../../addresses.js'
import { fetchFor, type ConnectionPolicy, type Connector } from '../../../network.js'
import { ProxyError, proxyFor, proxySettings } from '../../../proxy.js'
import type { Env } from '../../../secrets.js'
import { UnusableSource } from '../document.js'

const refusal = (host: string): UnusableSource =>
  new UnusableSource('skipped', `${host} is a private address. Name its URL as a source to allow it.`)

/** Rejects with a refusal if any of the host's addresses is private. */
async function publicAddresses(host: string, options?: LookupOptions) {
  const found = await resolveHost(host, options)
  if (!found.every(({ address }) => isPublic(address))) throw refusal(host)
  return found
}

const connectByName = buildConnector({ lookup: lookupBy(publicAddresses) })

const connectDirectly: Connector = (target, done) => {
  const host = withoutBrackets(target.hostname)
  if (isIP(host) && !isPublic(host)) done(refusal(host), null)
  else connectByName(target, done)
}

/** Asks the proxy for the address that was checked. Given the name, it would resolve it again, perhaps differently. */
const tunnelToAddress =
  (tunnel: Connector): Connector =>
  (target, done) => {
    const name = withoutBrackets(target.hostname)
    publicAddresses(name).then(
      (found) => {
        const host = addressForProxy(found) + (target.port && `:${target.port}`)
        tunnel({ ...target, host, servername: isIP(name) ? undefined : name }, done)
      },
      (error: unknown) => {
        const unchecked = `${name} does not resolve on this machine, so it may be private. ${TRUST_HINT}`
        done(error instanceof UnusableSource ? error : new UnusableSource('skipped', unchecked), null)
      },
    )
  }

const PUBLIC_ONLY: ConnectionPolicy = {
  // Without a tunnel, a proxy takes the host from the URL and resolves it.
  alwaysTunnel: true,
  wrap: (connect, { isProxied }) => (isProxied ? tunnelToAddress(connect) : connectDirectly),
}

/** A trusted proxy is given the name. What is known here to be private is still refused. */
async function refuseKnownPrivate(host: string): Promise<void> {
  await publicAddresses(host).catch((error: unknown) => {
    if (error instanceof UnusableSource || isInternalName(host)) throw refusal(host)
  })
}

/** Sends one request, and follows no redirect. */
export async function fetchPublic(url: URL, init: RequestInit, env: Env): Promise<Response> {
  const request: RequestInit = { ...init, redirect: 'manual' }
  if (trustsProxy(env) && proxyFor(url, proxySettings(env))) {
    await refuseKnownPrivate(withoutBrackets(url.hostname))
    return (await fetchFor(env))(url, request)
  }
  return (await fetchFor(env, PUBLIC_ONLY))(url, request).catch((error: unknown) => {
    const { cause } = error as Error
    if (!(cause instanceof ProxyError)) throw error
    if (cause.cause instanceof UnusableSource) throw cause.cause
    if (cause.status !== 403) throw error
    throw new UnusableSource(
      'failed',
      `The proxy refused a tunnel to the IP address of ${url.hostname} (HTTP 403), and may allow only names. ${TRUST_HINT}`,
    )
  })
}
