/** Resolves hosts, and tells public addresses from private ones. Research and the sandbox's proxy both decide by this. */
import dns, { type LookupAddress, type LookupOptions } from 'node:dns'
import { isIP, type LookupFunction } from 'node:net'
import { networkInterfaces } from 'node:os'
import ipaddr from 'ipaddr.js'
import type { Env } from './secrets.js'

export type Addresses = readonly [LookupAddress, ...LookupAddress[]]

export const TRUST_HINT = 'If the proxy itself refuses private addresses, set WAGGLE_TRUST_PROXY=1.'

/** Whether the machine's proxy may be given a name that was not checked here. */
export const trustsProxy = (env: Env): boolean => /^(1|true)$/i.test(env.WAGGLE_TRUST_PROXY?.trim() ?? '')

/** Names that only a private network resolves. */
export const isInternalName = (host: string): boolean =>
  /^[^.:]+\.?$|\.(internal|local|localdomain|lan|home\.arpa)\.?$/.test(host)

export const withoutBrackets = (hostname: string): string => hostname.replace(/^\[|\]$/g, '')

/** One spelling for each address. An IPv4 address that is wrapped in IPv6 is unwrapped. */
export function plainAddress(address: string): string {
  const parsed = ipaddr.process(address)
  // On a network with only IPv6, this prefix stands before every IPv4 address.
  return parsed.range() === 'rfc6052' ? parsed.toByteArray().slice(-4).join('.') : parsed.toString()
}

const rangeOf = (address: string) => ipaddr.parse(plainAddress(address)).range()

export const isPublic = (address: string): boolean => rangeOf(address) === 'unicast'

/** Whether a connection to this address stays on this machine. */
export const isLocal = (address: string): boolean =>
  ['loopback', 'unspecified'].includes(rangeOf(address)) ||
  Object.values(networkInterfaces()).some((own) =>
    own?.some((each) => plainAddress(each.address) === plainAddress(address)),
  )

/** `host` has no brackets. An address resolves to itself. */
export function resolveHost(host: string, options?: LookupOptions): Promise<Addresses> {
  if (isIP(host)) return Promise.resolve([{ address: host, family: isIP(host) }])
  return new Promise((resolve, reject) =>
    dns.lookup(host, { ...options, all: true }, (error, all) => {
      const [first, ...others] = error ? [] : all
      if (first) resolve([first, ...others])
      else reject(error ?? new Error(`${host} has no address.`))
    }),
  )
}

/** Makes a socket connect to the addresses that were checked, which rules out DNS rebinding. */
export const lookupBy =
  (check: (host: string, options: LookupOptions) => Promise<Addresses>): LookupFunction =>
  (host, options, done) => {
    check(host, options).then(
      (found) => (options.all ? done(null, [...found]) : done(null, found[0].address, found[0].family)),
      (error: unknown) => done(error as Error, []),
    )
  }

/** The address to ask a proxy for, as a URL has it. Many proxies have no route for IPv6. */
export function addressForProxy(found: Addresses): string {
  const { address, family } = found.find((each) => each.family === 4) ?? found[0]
  return family === 6 ? `[${address}]` : address
}
