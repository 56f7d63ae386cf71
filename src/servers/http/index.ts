/** The HTTP front end: the API and the page. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import { isIPv6, type AddressInfo } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { codeOf, messageOf, WaggleError } from '../../domain/errors.js'
import { createApp } from './app.js'
import type { Services } from './route.js'

interface Address {
  bind: string
  port: number
  /** Further origins that it is reached at, as through a proxy. Links use the first. */
  origins: string[]
}

export interface HttpServer {
  url: string
  /** Starts to answer. Requests that came earlier have waited. */
  open(services: Services, token: string): void
  close(): void
}

const EVERY_ADDRESS = ['0.0.0.0', '::']

/** Takes the port first, since the runs' links need it, and a port in use should stop everything else. */
export async function listen({ bind, port: wanted, origins: given }: Address): Promise<HttpServer> {
  const server = createServer()
  await once(server.listen(wanted, bind), 'listening').catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'another program has it' : messageOf(error)
    throw new WaggleError(
      `Cannot listen on port ${wanted} of ${bind} (${cause}). Name another with --port.`,
      {
        code: 'setup',
      },
    )
  })
  const { port } = server.address() as AddressInfo
  const own = EVERY_ADDRESS.includes(bind) ? [] : [isIPv6(bind) ? `[${bind}]` : bind]
  const local = [...own, '127.0.0.1', 'localhost', '[::1]'].map((name) => `http://${name}:${port}`)
  const origins = [...given, ...local].map((origin) => new URL(origin).origin)

  const listener = once(server, 'ready').then(([app]) =>
    // The default replaces the global Request and Response, which the models' clients use too.
    getRequestListener((app as ReturnType<typeof createApp>).fetch, { overrideGlobalObjects: false }),
  )
  server.on('request', (request, response) => void listener.then((respond) => respond(request, response)))
  return {
    url: origins[0] ?? '',
    open: (services, token) => void server.emit('ready', createApp(services, { token, origins })),
    close: () => server.close().closeAllConnections(),
  }
}
