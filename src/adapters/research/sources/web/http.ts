import { setTimeout as sleep } from 'node:timers/promises'
import { keyedLimit } from '../../../keyed-limit.js'
import { fetchFor } from '../../../network.js'
import { ProxyError } from '../../../proxy.js'
import type { Env } from '../../../secrets.js'
import { MEGABYTE, tooLarge, UnusableSource } from '../document.js'
import { fetchPublic } from './guard.js'
import { siteHeaders } from './site-headers.js'
import { webUrl } from './urls.js'

export const AGENT_NAME = 'Waggle'
export const MAX_REDIRECTS = 5
const REQUESTS_PER_HOST = 2
const MAX_BYTES = 20 * MEGABYTE
export const TIMEOUT_MS = 30_000
const MAX_TRIES = 4
const MAX_WAIT_MS = 60_000

export interface WebRequest {
  /** The origins that the user named. Only these may be private. */
  named: string[]
  /** Set under a ceiling. It throws for a URL beyond that. */
  limit?: (url: URL) => { mayBePrivate: boolean }
  env: Env
  signal: AbortSignal
  headers?: Record<string, string>
  /** Makes it a POST. */
  body?: string
  timeoutMs?: number
}

export interface WebResponse {
  ok: boolean
  status: number
  headers: Headers
  bytes: Buffer
  redirect?: URL
}

export const tooManyRedirects = (): UnusableSource =>
  new UnusableSource('failed', `It redirects more than ${MAX_REDIRECTS} times.`)

export const httpError = ({ status }: WebResponse): UnusableSource =>
  new UnusableSource('failed', `The server answered with HTTP ${status}.`)

export const isTemporary = ({ status }: WebResponse): boolean =>
  status >= 500 || status === 429 || status === 408

/** Shared by every run in this process. */
const limitPerHost = keyedLimit(REQUESTS_PER_HOST)

/** Limits the decompressed size, which may be far more than was sent. */
export async function bodyOf(response: {
  headers: Pick<Headers, 'get'>
  body: Response['body']
}): Promise<Buffer> {
  if (Number(response.headers.get('content-length')) > MAX_BYTES) {
    await response.body?.cancel()
    throw tooLarge(MAX_BYTES)
  }
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length
    if (size > MAX_BYTES) throw tooLarge(MAX_BYTES)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

function basicAuth({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {}
  const pair = Buffer.from(decodeURIComponent(`${username}:${password}`))
  return { authorization: `Basic ${pair.toString('base64')}` }
}

async function attempt(url: URL, request: WebRequest): Promise<WebResponse> {
  const { named, env, signal, body, timeoutMs = TIMEOUT_MS } = request
  const { mayBePrivate = true } = request.limit?.(url) ?? {}
  const timeout = AbortSignal.timeout(timeoutMs)
  const address = new URL(url.origin + url.pathname + url.search)
  const init: RequestInit = {
    method: body === undefined ? 'GET' : 'POST',
    headers: {
      'user-agent': `${AGENT_NAME} (research agent)`,
      ...basicAuth(url),
      ...request.headers,
      ...siteHeaders(env).get(url.origin),
    },
    body,
    redirect: 'manual',
    signal: AbortSignal.any([signal, timeout]),
  }
  try {
    const response =
      mayBePrivate && named.includes(url.origin)
        ? await (
            await fetchFor(env)
          )(address, init)
        : await fetchPublic(address, init, env)
    const { ok, status, headers } = response
    const location = status >= 300 && status < 400 ? headers.get('location') : null
    const redirect = location ? webUrl(location, url) : undefined
    return { ok, status, headers, redirect, bytes: await bodyOf(response) }
  } catch (error) {
    signal.throwIfAborted()
    if (timeout.aborted) throw new UnusableSource('failed', `It did not arrive within ${timeoutMs / 1000} s.`)
    // The message is only "fetch failed". The real error is its cause.
    const cause = (error as Error).cause ?? error
    throw cause instanceof ProxyError ? new UnusableSource('failed', cause.message) : cause
  }
}

function retryAfterMs({ headers }: WebResponse): number | undefined {
  const after = headers.get('retry-after') ?? ''
  return [Number(after || NaN) * 1000, Date.parse(after) - Date.now()].find(Number.isFinite)
}

/** Sends one request, without following redirects. While it waits out a busy server it keeps its slot, so other requests wait too. */
export function send(url: URL, request: WebRequest): Promise<WebResponse> {
  return limitPerHost(url.host, async () => {
    for (let tries = 1; ; tries++) {
      const reply = await attempt(url, request)
      const wait = retryAfterMs(reply) ?? (reply.status === 429 ? 1000 * tries : Infinity)
      const isBusy = reply.status === 429 || reply.status === 503
      if (!isBusy || tries === MAX_TRIES || wait > MAX_WAIT_MS) return reply
      await sleep(Math.max(0, wait), undefined, { signal: request.signal })
    }
  })
}

export async function follow(start: URL, request: WebRequest): Promise<WebResponse> {
  let url = start
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    // The headers may hold a key, which is for the first origin alone.
    const reply = await send(url, url.origin === start.origin ? request : { ...request, headers: {} })
    if (!reply.redirect) return reply
    url = reply.redirect
  }
  throw tooManyRedirects()
}
