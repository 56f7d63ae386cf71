import dns from 'node:dns'
import type { LookupFunction } from 'node:net'
import ipaddr from 'ipaddr.js'
import { Agent, buildConnector } from 'undici'
import { UnusableSource } from '../document.js'

export function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address)
  // On a network with only IPv6, this prefix stands before every IPv4 address.
  if (parsed.range() === 'rfc6052') return isPublic(parsed.toByteArray().slice(-4).join('.'))
  return parsed.range() === 'unicast'
}

const refusal = (host: string): UnusableSource =>
  new UnusableSource('skipped', `${host} is a private address. Name its URL as a source to allow it.`)

/** The socket connects to the addresses that were checked, which rules out DNS rebinding. */
const publicLookup: LookupFunction = (host, options, done) => {
  dns.lookup(host, { ...options, all: true }, (error, found) => {
    const first = error ? undefined : found[0]
    if (error) done(error, [])
    else if (!first || !found.every(({ address }) => isPublic(address))) done(refusal(host), [])
    else if (options.all) done(null, found)
    else done(null, first.address, first.family)
  })
}

const connectByName = buildConnector({ lookup: publicLookup })

/** Opens no connection to a private address. It has a pool of its own, so it reuses none either. */
export const publicOnly = new Agent({
  connect(target, done) {
    const host = target.hostname.replace(/^\[|\]$/g, '')
    if (ipaddr.isValid(host) && !isPublic(host)) done(refusal(host), null)
    else connectByName(target, done)
  },
})

export const anyAddress = new Agent()
