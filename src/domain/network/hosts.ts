/** The entries of a list of allowed hosts: `example.com`, `*.example.com`, `example.com:8080` or `localhost:5432`. */

/** Where a connection goes. `host` is as a URL has it: in lower case, in punycode, and with brackets if IPv6. */
export interface Destination {
  host: string
  port: number
}

const DEFAULT_PORTS: Record<string, number | undefined> = { 'http:': 80, 'https:': 443 }
const NAME = /^(?=.{1,253}$)[a-z\d_]([\w-]{0,62})(\.[a-z\d_][\w-]{0,62})*$/
const SCHEME = /^[a-z][a-z\d+.-]*:\/\//i
/** Naming one of these names all three. */
const LOCALHOST = ['localhost', '127.0.0.1', '[::1]']
const FORMS = 'Write it as example.com, *.example.com, example.com:8080 or localhost:5432.'

const isAddress = (host: string): boolean => /^\[|^[\d.]+$/.test(host)

/** By its spelling alone. Any other name may resolve to loopback too. */
export const isLoopback = (host: string): boolean =>
  /^(localhost|.+\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]|\[::ffff:7f..:.*)$/.test(host)

/** The URL parser gives each address one spelling, so that `0x7f.1` is `127.0.0.1`. */
function hostOf(text: string): string | undefined {
  const host = URL.parse(`http://${text}`)?.hostname.replace(/\.$/, '')
  return host !== undefined && (isAddress(host) || NAME.test(host)) ? host : undefined
}

export function splitEntry(entry: string): { host: string; port?: number } {
  const [, host = entry, port] = /^([^:]*|\[.*\]):(\d+)$/.exec(entry) ?? []
  return { host, port: port === undefined ? undefined : Number(port) }
}

/** Undefined if the URL is not http or https, or its host is no name or address. */
export function destinationOf(url: URL): Destination | undefined {
  const [host, defaultPort] = [hostOf(url.hostname), DEFAULT_PORTS[url.protocol]]
  return host && defaultPort ? { host, port: Number(url.port || defaultPort) } : undefined
}

export const isWebPort = (port: number): boolean => port === 80 || port === 443

/** The entry that names a destination. It has a port unless that is the web's own. */
export const entryFor = ({ host, port }: Destination): string =>
  isLoopback(host) || !isWebPort(port) ? `${host}:${port}` : host

/** Reads a host as people type it: in any case, with a final dot, or as a whole URL. */
export function readHost(typed: string): { entry: string } | { problem: string } {
  const text = typed.trim()
  const scheme = SCHEME.exec(text)?.[0].slice(0, -2).toLowerCase()
  const [authority = '', path] = text.replace(SCHEME, '').split(/[/?#]/)
  // A login is left out of the entry and of every message.
  const bare = authority.replace(/^.*@/s, '')
  const refuse = (why: string) => ({ problem: `${JSON.stringify(bare.slice(0, 100))} ${why}` })
  if (bare === '*') return refuse('would allow every host. For that, pass --allow-network.')

  const parts = splitEntry(/^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(bare) ? `[${bare}]` : bare)
  const wildcard = /^\*?\./.exec(parts.host)?.[0] ?? ''
  const name = parts.host.slice(wildcard.length)
  const host = /[\s\\]|^[^[].*:|\]./.test(name) ? undefined : hostOf(name)
  if (host === undefined || (wildcard && isAddress(host))) return refuse(`is not a host. ${FORMS}`)
  if (/^\d+$/.test(name))
    return refuse(`is only a number. For a port of this machine, write localhost:${name}.`)
  if (isAddress(host) && !scheme && /^\d+$/.test(path ?? ''))
    return refuse('is given as a range of addresses. Name each address.')
  if (parts.port !== undefined && (parts.port < 1 || parts.port > 65_535))
    return refuse('has no valid port. Give one from 1 to 65535.')
  if (wildcard && !host.includes('.'))
    return refuse('would allow a whole top-level domain. Name a domain, as in *.example.com.')

  const port = parts.port ?? (isLoopback(host) && scheme ? DEFAULT_PORTS[scheme] : undefined)
  if (port === undefined && isLoopback(host))
    return refuse(`would open every port of this machine. Name one, as in ${host}:5432.`)
  return { entry: `${wildcard && '*.'}${host}${port === undefined ? '' : `:${port}`}` }
}

/** An entry with no port covers every port. A wildcard covers subdomains, and not the domain itself. */
export function covers(entry: string, { host, port }: { host: string; port?: number }): boolean {
  const allowed = splitEntry(entry)
  if ((allowed.port ?? port) !== port) return false
  if (allowed.host.startsWith('*.')) return host.endsWith(allowed.host.slice(1))
  return allowed.host === host || (LOCALHOST.includes(allowed.host) && LOCALHOST.includes(host))
}

export interface HostRules {
  /** Named by the user. Only these may be private. */
  allowHosts?: string[]
  /** Allowed by an answer, always or for one call. */
  grantedHosts?: string[]
  onceHosts?: string[]
  /** Allows every public host. */
  allowNetwork?: boolean
}

/** `host` may have a port. A host that is listed can still be refused for its address. */
export const isListed = (host: string, rules: HostRules): boolean =>
  rules.allowNetwork === true ||
  [rules.allowHosts, rules.grantedHosts, rules.onceHosts].some((list) =>
    list?.some((entry) => covers(entry, splitEntry(host))),
  )

/** The ports of this machine that a list names. */
export const localPorts = (entries: string[]): number[] => [
  ...new Set(entries.map(splitEntry).flatMap(({ host, port }) => (LOCALHOST.includes(host) && port) || [])),
]

export const MAX_HOSTS = 200

/** Both lists as one, or undefined if there is neither. At the limit, the oldest entries go. */
export const withHosts = (earlier?: string[], added?: string[]): string[] | undefined =>
  (earlier ?? added) && [...new Set([...(earlier ?? []), ...(added ?? [])])].slice(-MAX_HOSTS)
