/** Requests to the HTTP API. */
import type { Problem } from '../../servers/http/errors.js'
import { createStore } from './store.js'
import { token } from './token.js'

export class ApiError extends Error {
  readonly code: Problem['code'] | 'offline'
  readonly field?: string
  readonly next?: string

  constructor({ error, code, field, next }: Omit<Problem, 'code'> & Pick<ApiError, 'code'>) {
    super(error)
    this.code = code
    this.field = field
    this.next = next
  }
}

/** False from a request that could not reach the server until one that could. */
export const isOnline = createStore(true)

/** Counts the changes that this page has asked for. What is shown is read again after each. */
export const changes = createStore(0)

const unreachable = () =>
  new ApiError({
    code: 'offline',
    error: 'Waggle cannot be reached. What you wrote is kept: try again once it is back.',
  })

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers)
  const sent = token.get()
  headers.set('Authorization', `Bearer ${sent ?? ''}`)
  const response = await fetch(`/api${path}`, { ...init, headers }).catch(() => undefined)
  init.signal?.throwIfAborted()
  // A proxy in front answers for a server that is down, and not with JSON.
  const isOurs = response && (response.ok || response.headers.get('content-type')?.includes('json'))
  isOnline.set(Boolean(isOurs))
  if (!isOurs) throw unreachable()
  if (response.ok) return response
  if (response.status === 401 && token.get() === sent) token.set(null)
  throw new ApiError((await response.json()) as Problem)
}

export const get = async <Result>(path: string, signal?: AbortSignal): Promise<Result> =>
  (await (await request(path, { signal })).json()) as Result

export async function post<Result>(path: string, body: object = {}): Promise<Result> {
  try {
    return (await (await request(path, { method: 'POST', body: JSON.stringify(body) })).json()) as Result
  } finally {
    // A refusal too means that what is shown may be out of date.
    changes.set(changes.get() + 1)
  }
}

/** The API's path of a run, or of something below it. */
export const runPath = (runId: string, rest = ''): string => `/runs/${encodeURIComponent(runId)}${rest}`
