/** Reads the proxy variables, and decides which requests go through a proxy. */
import { BlockList, isIP } from 'node:net'
import { unescape } from 'node:querystring'
import { codeOf, messageOf, WaggleError } from '../domain/errors.js'
import type { Env } from './secrets.js'

export interface Proxy {
  variable: string
  /** Without credentials, so it may be shown. */
  origin: string
  /** The value of Proxy-Authorization. */
  token?: string
}

export interface ProxySettings {
  http?: Proxy
  https?: Proxy
  /** The entries of NO_PROXY. */
  bypass: string[]
}

/** A request that failed at a proxy or beyond it. */
export class ProxyError extends Error {
  /** The status with which the proxy refused. */
  readonly status?: number
  readonly code: unknown

  constructor({ origin, variable }: Proxy, cause: unknown) {
    const status = Number(/^Proxy .*\((\d{3})\)/.exec(messageOf(cause))?.[1]) || undefined
    const problem =
      status === 407
        ? `asks for a login (HTTP 407). Check the user and password in ${variable}.`
        : status
          ? `refused the connection (HTTP ${status}). Allow the host there, or add it to NO_PROXY.`
          : `gave no connection (${messageOf(cause) || String(codeOf(cause))}). ${fixOf(cause, variable)}.`
    super(`The proxy at ${origin} ${problem}`, { cause })
    this.status = status
    this.code = codeOf(cause)
  }
}

const fixOf = (cause: unknown, variable: string): string =>
  /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(String(codeOf(cause)))
    ? "If it inspects TLS, name its authority's PEM file in NODE_EXTRA_CA_CERTS"
    : `Check ${variable}, or add the host to NO_PROXY`

const THIS_MACHINE = ['localhost', '127.0.0.0/8', '::1', '0.0.0.0', '::']

/** The lower-case form wins, as in curl and Node. */
function setting(env: Env, name: string): { variable: string; value: string } {
  const variable = env[name.toLowerCase()]?.trim() ? name.toLowerCase() : name
  return { variable, value: env[variable]?.trim() ?? '' }
}

function proxyIn(env: Env, name: string): Proxy | undefined {
  const { variable, value } = setting(env, name)
  if (!value) return undefined
  const url = URL.parse(/^[a-z][a-z0-9+.-]*:\/\//i.test(value) ? value : `http://${value}`)
  // A / ? or # in a password would make the user name the host.
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname + url.search + url.hash !== '/') {
    throw new WaggleError(
      `${variable} is not the address of an HTTP proxy. Write it as http://host:port or http://user:password@host:port, with the password percent-encoded.`,
      { code: 'setup' },
    )
  }
  const credentials = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64')
  return {
    variable,
    origin: url.origin,
    token: url.username || url.password ? `Basic ${credentials}` : undefined,
  }
}

export function proxySettings(env: Env): ProxySettings {
  const http = proxyIn(env, 'HTTP_PROXY')
  const bypass =
    setting(env, 'NO_PROXY')
      .value.toLowerCase()
      .match(/[^\s,]+/g) ?? []
  return { http, https: proxyIn(env, 'HTTPS_PROXY') ?? http, bypass }
}

/** A host as DNS takes it: without an IPv6 address's brackets, or a final dot. */
const bare = (host: string): string => host.replace(/^\[|\]$|\.$/g, '')

const familyOf = (address: string) => (isIP(address) === 4 ? 'ipv4' : 'ipv6')

/** An entry is `*`, a domain with its subdomains, an address or a CIDR range. A domain or address may have a port. */
function matches(entry: string, url: URL): boolean {
  const [, name = entry, port] = /^([^:]+|\[.+\]):(\d+)$/.exec(entry) ?? []
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false
  const host = bare(url.hostname)
  const [pattern = '', prefix] = bare(name).split('/')
  if (!isIP(pattern)) return pattern === '*' || `.${host}`.endsWith(`.${pattern.replace(/^\*?\./, '')}`)
  const bits = isIP(pattern) === 4 ? 32 : 128
  if (prefix !== undefined && !(/^\d+$/.test(prefix) && Number(prefix) <= bits)) return false
  const range = new BlockList()
  range.addSubnet(pattern, Number(prefix ?? bits), familyOf(pattern))
  return range.check(host, familyOf(host))
}

export const isThisMachine = (url: URL): boolean => THIS_MACHINE.some((entry) => matches(entry, url))

export function proxyFor(url: URL, { http, https, bypass }: ProxySettings): Proxy | undefined {
  const proxy = url.protocol === 'https:' ? https : http
  return proxy && !isThisMachine(url) && !bypass.some((entry) => matches(entry, url)) ? proxy : undefined
}
