/** Keeps requests for addresses that the user did not name away from private networks. */
import dns, { type LookupAddress, type LookupOptions } from 'node:dns'
import { isIP, type LookupFunction } from 'node:net'
import ipaddr from 'ipaddr.js'
import { buildConnector } from 'undici'
import { fetchFor, type ConnectionPolicy, type Connector } from '../../../network.js'
import { ProxyError, proxyFor, proxySettings } from '../../../proxy.js'
import type { Env } from '../../../secrets.js'
import { UnusableSource } from '../document.js'

const TRUST_HINT = 'If the proxy itself refuses private addresses, set WAGGLE_TRUST_PROXY=1.'
/** Names that only a private network resolves. */
const INTERNAL_NAME = /^[^.]+\.?$|\.(internal|local|localdomain|lan|home\.arpa)\.?$/

export function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address)
  // On a network with only IPv6, this prefix stands before every IPv4 address.
  if (parsed.range() === 'rfc6052') return isPublic(parsed.toByteArray().slice(-4).join('.'))
  return parsed.range() === 'unicast'
}

const refusal = (host: string): UnusableSource =>
  new UnusableSource('skipped', `${host} is a private address. Name its URL as a source to allow it.`)

const withoutBrackets = (hostname: string) => hostname.replace(/^\[|\]$/g, '')

/** Rejects with a refusal if any of the host's addresses is private. */
async function publicAddresses(host: string, options?: LookupOptions) {
  const [first, ...others] = await new Promise<LookupAddress[]>((resolve, reject) => {
    if (isIP(host)) resolve([{ address: host, family: isIP(host) }])
    else dns.lookup(host, { ...options, all: true }, (error, all) => (error ? reject(error) : resolve(all)))
  })
  if (!first || ![first, ...others].every(({ address }) => isPublic(address))) throw refusal(host)
  return [first, ...others] as const
}

/** The socket connects to the addresses that were checked, which rules out DNS rebinding. */
const publicLookup: LookupFunction = (host, options, done) => {
  publicAddresses(host, options).then(
    (found) => (options.all ? done(null, [...found]) : done(null, found[0].address, found[0].family)),
    (error: unknown) => done(error as Error, []),
  )
}

const connectByName = buildConnector({ lookup: publicLookup })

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
        // Many proxies have no route for IPv6.
        const { address, family } = found.find((each) => each.family === 4) ?? found[0]
        const host = (family === 6 ? `[${address}]` : address) + (target.port && `:${target.port}`)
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
    if (error instanceof UnusableSource || INTERNAL_NAME.test(host)) throw refusal(host)
  })
}

/** Sends one request, and follows no redirect. */
export async function fetchPublic(url: URL, init: RequestInit, env: Env): Promise<Response> {
  const request: RequestInit = { ...init, redirect: 'manual' }
  if (/^(1|true)$/i.test(env.WAGGLE_TRUST_PROXY?.trim() ?? '') && proxyFor(url, proxySettings(env))) {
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
