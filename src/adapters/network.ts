/** Outgoing HTTP. Node's own fetch ignores the proxy variables, and gives up on a reply after five minutes. */
import type { buildConnector, Dispatcher, RequestInit } from 'undici'
import { codeOf, WaggleError } from '../domain/errors.js'
import { ProxyError, proxyFor, proxySettings, type Proxy, type ProxySettings } from './proxy.js'
import type { Env } from './secrets.js'

type Fetch = typeof globalThis.fetch
export type Connector = buildConnector.connector

/** Changes how connections are opened. Each policy has its own pool, so keep it in a constant. */
export interface ConnectionPolicy {
  wrap(connect: Connector, route: { isProxied: boolean }): Connector
  /** Sends http:// through a CONNECT tunnel too. Many proxies allow that only for port 443. */
  alwaysTunnel?: boolean
}

const UNCHANGED: ConnectionPolicy = { wrap: (connect) => connect }

/** A caller's signal does not end a request for a tunnel, which would keep the process alive. */
const TUNNEL_TIMEOUT_MS = 30_000

const fetches = new WeakMap<ConnectionPolicy, Map<string, Promise<Fetch>>>()

/**
 * A fetch that honours the proxy variables, and has no timeout of its own. With no `policy` it reaches any
 * address, so it is only for those that the user configured.
 */
export async function fetchFor(env: Env, policy = UNCHANGED): Promise<Fetch> {
  const settings = proxySettings(env)
  const key = JSON.stringify(settings)
  const known = fetches.get(policy) ?? new Map<string, Promise<Fetch>>()
  const fetch = known.get(key) ?? createFetch(settings, policy)
  fetches.set(policy, known.set(key, fetch))
  return fetch
}

async function createFetch(settings: ProxySettings, policy: ConnectionPolicy): Promise<Fetch> {
  const { Agent, buildConnector, fetch, Pool, ProxyAgent } = await import('undici')
  const pool = (origin: string | URL, connect: Connector, isProxied: boolean) =>
    new Pool(origin, { headersTimeout: 0, bodyTimeout: 0, connect: policy.wrap(connect, { isProxied }) })
  const connectDirectly = buildConnector({})
  const direct = new Agent({ factory: (origin) => pool(origin, connectDirectly, false) })
  const agentOf = ({ origin: uri, token }: Proxy) =>
    new ProxyAgent({
      uri,
      token,
      clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: TUNNEL_TIMEOUT_MS }),
      proxyTunnel: policy.alwaysTunnel ?? false,
      factory: (origin, options) => pool(origin, (options as { connect: Connector }).connect, true),
    })
  const agents = new Map<Proxy | undefined, Dispatcher>(
    [settings.http, settings.https].flatMap((proxy) => (proxy ? [[proxy, agentOf(proxy)]] : [])),
  )

  return async (input, init) => {
    let proxy: Proxy | undefined
    // Each hop of a redirect is routed anew.
    const dispatch: Dispatcher['dispatch'] = (options, handler) => {
      proxy = proxyFor(new URL(String(options.origin)), settings)
      return (agents.get(proxy) ?? direct).dispatch(options, handler)
    }
    // undici does not recognise Node's Request, but can read its fields.
    const [url, fields] = input instanceof Request ? [input.url, await fieldsOf(input)] : [input, {}]
    const options = { ...fields, ...init, dispatcher: { dispatch } } as RequestInit
    return fetch(url, options).catch((error: unknown) => {
      throw proxy && !options.signal?.aborted ? namingProxy(error, proxy) : error
    })
  }
}

async function fieldsOf(request: Request) {
  const { method, headers, signal, redirect } = request
  return { method, headers, signal, redirect, body: request.body && (await request.arrayBuffer()) }
}

/** Keeps the form of fetch's errors: a TypeError, with the reason as its cause. */
function namingProxy(error: unknown, proxy: Proxy): unknown {
  const { cause } = error as Error
  if (cause === undefined) return error
  // fetch reports a tunnel that was refused as a cancelled request, with the refusal as its cause.
  const reason = new ProxyError(proxy, codeOf(cause) === 0 ? ((cause as Error).cause ?? cause) : cause)
  return new TypeError(reason.message, { cause: reason })
}

export const isSendableHeader = (name: string, value: string): boolean =>
  /^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~\u0080-\u00ff]*$/.test(value.trim())

/** Parses `Name: value`. The name is put in lower case, so that it replaces a header of ours. */
export function headerOf(line: string): Record<string, string> | undefined {
  const [, name = '', value = ''] = /^(.*?)\s*:\s*(.*)$/s.exec(line.trim()) ?? []
  return isSendableHeader(name, value) ? { [name.toLowerCase()]: value } : undefined
}

/** Reads a variable that holds one header on each line. */
export function headersIn(env: Env, variable: string): Record<string, string> {
  return (env[variable] ?? '').split('\n').reduce<Record<string, string>>((headers, line, index) => {
    const header = line.trim() ? headerOf(line) : {}
    if (header) return { ...headers, ...header }
    throw new WaggleError(
      `Line ${index + 1} of ${variable} is not an HTTP header. Write one "Name: value" on each line, in ASCII.`,
      { code: 'setup' },
    )
  }, {})
}
