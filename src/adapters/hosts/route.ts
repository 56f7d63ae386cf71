/** Decides whether a connection may be made, and where it then goes. */
import { isIP } from 'node:net'
import {
  covers,
  entryFor,
  isListed,
  isLoopback,
  isWebPort,
  splitEntry,
  type Destination,
  type HostRules,
} from '../../domain/network/hosts.js'
import type { Refusal } from '../../domain/network/refusals.js'
import {
  addressForProxy,
  isInternalName,
  isLocal,
  isPublic,
  trustsProxy,
  withoutBrackets,
  type Addresses,
} from '../addresses.js'
import { proxyFor, proxySettings, type Proxy } from '../proxy.js'
import type { Env } from '../secrets.js'
import { addressesOf, type TemporalTest } from './temporal.js'

export type Route =
  | { addresses: Addresses }
  /** `address` is set where the machine's proxy must not resolve the name again, perhaps differently. */
  | { upstream: Proxy; address?: string }

interface Request extends Destination {
  /** Chooses between HTTPS_PROXY and HTTP_PROXY. */
  protocol: 'http:' | 'https:'
}

/** No network may give these to a host (RFC 5737). Gateways that intercept DNS give them out in place of public addresses. */
const STAND_IN = /^(192\.0\.2|198\.51\.100|203\.0\.113)\.\d+$/

export async function routeTo(
  request: Request,
  rules: HostRules,
  { env, isTemporal }: { env: Env; isTemporal: TemporalTest },
): Promise<Route | Refusal> {
  const { host, port, protocol } = request
  const refuse = (why: Refusal['why']): Refusal => ({ why, host: entryFor(request) })
  const exact = (rules.allowHosts ?? []).filter((entry) => !entry.startsWith('*') && covers(entry, request))
  const isAllowed = isListed(`${host}:${port}`, rules)

  // A name that is not allowed is not looked up, since the query would carry it off the machine.
  const mayResolve = isAllowed || isLoopback(host) || isIP(withoutBrackets(host)) > 0
  const addresses = mayResolve ? await addressesOf(host) : undefined
  if (await isTemporal(request, addresses)) return refuse('temporal')

  const isHere = addresses?.some(({ address }) => isLocal(address)) ?? false
  const isOutside = ({ address }: Addresses[number]) =>
    isPublic(address) || (address !== host && STAND_IN.test(address))
  const isPrivate = isHere || (addresses ? !addresses.every(isOutside) : isInternalName(host))
  // A name with no port must not open every port of this machine.
  const isNamed = exact.some((entry) => !isHere || isWebPort(port) || splitEntry(entry).port === port)
  if (isPrivate && !isNamed) return refuse('private')
  if (!isAllowed) return refuse('unlisted')

  const upstream = isHere ? undefined : proxyFor(new URL(`${protocol}//${host}:${port}`), proxySettings(env))
  if (!upstream) return addresses ? { addresses } : refuse('unresolved')
  if (isNamed || trustsProxy(env)) return { upstream }
  return addresses ? { upstream, address: addressForProxy(addresses) } : refuse('unchecked')
}
