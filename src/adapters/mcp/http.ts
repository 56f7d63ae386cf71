import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { FetchLike, Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import { codeOf, messageOf } from '../../domain/errors.js'
import { fetchFor, type ConnectionPolicy } from '../network.js'
import type { Env } from '../secrets.js'
import type { Endpoint } from './config.js'

// A server's event stream may stay open and idle for ever, and must not keep a script from exiting, so sockets
// are unref'd. Each request has its own timer, which limits it and keeps the process alive.
const UNREF: ConnectionPolicy = {
  wrap: (connect) => (options, done) =>
    connect(options, (...outcome) => {
      const [, socket] = outcome
      if (socket) socket.unref().ref = () => socket
      done(...outcome)
    }),
}

const unrefFetch =
  (env: Env): FetchLike =>
  async (url, init) =>
    (await fetchFor(env, UNREF))(url, init).catch((error: unknown) => {
      // The SSE transport passes on only a message, which would be "fetch failed".
      const { cause } = error as { cause?: unknown }
      if (cause === undefined) throw error
      throw new TypeError(messageOf(cause) || String(codeOf(cause)), { cause: error })
    })

export function httpTransport(
  { type, url, headers }: Exclude<Endpoint, { type: 'stdio' }>,
  env: Env,
): Transport {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- some servers speak nothing else
  const HttpTransport = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport
  return new HttpTransport(new URL(url), { requestInit: { headers }, fetch: unrefFetch(env) })
}
