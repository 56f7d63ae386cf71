/** An HTTP proxy on a Unix socket that connects only to allowed hosts. It is a sandbox's one way out. */
import { once } from 'node:events'
import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { pipeline } from 'node:stream'
import { codeOf, messageOf } from '../../domain/errors.js'
import {
  covers,
  destinationOf,
  entryFor,
  type Destination,
  type HostRules,
} from '../../domain/network/hosts.js'
import { describeRefusal, type Refusal } from '../../domain/network/refusals.js'
import { oneLine } from '../../domain/text.js'
import { listenPrivately } from '../ipc/presence.js'
import { ProxyError } from '../proxy.js'
import type { Env } from '../secrets.js'
import { splice } from '../shell/loopback/tunnel.js'
import { connectBy, connectToProxy, loginFor } from './connect.js'
import { routeTo, type Route } from './route.js'
import { temporalTest } from './temporal.js'
import type { Traffic } from './traffic.js'

/** These concern one connection, and a proxy does not pass them on (RFC 9110, 7.6.1). */
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|host)$/i

const endToEnd = ({ rawHeaders }: IncomingMessage): string[] =>
  rawHeaders.filter((_, index) => !HOP_BY_HOP.test(rawHeaders[index - (index % 2)] ?? ''))

/** npm retries any 5xx for over a minute, so only a failure that may pass gets one. */
function replyTo(refusal: Refusal | undefined): { status: number; reason: string; body: string } {
  if (!refusal) return { status: 400, reason: 'Bad Request', body: 'This request names no host.\n' }
  const body = `${describeRefusal(refusal)}\n`
  return refusal.why === 'unreachable'
    ? { status: 502, reason: `Cannot reach ${refusal.host}`, body }
    : { status: 403, reason: `No connection to ${refusal.host}`, body }
}

function failureAt(destination: Destination, error: unknown): Refusal {
  const why = error instanceof ProxyError && error.status && error.status < 500 ? 'upstream' : 'unreachable'
  return { why, host: entryFor(destination), detail: oneLine(messageOf(error) || String(codeOf(error)), 300) }
}

export class HostProxy {
  /** Each new connection is judged by the rules as they are then. */
  rules: HostRules = {}
  socketPath = ''
  private readonly clients = new Set<Socket>()
  private readonly server = createServer({ requestTimeout: 0, requireHostHeader: false })
  private readonly isTemporal

  private constructor(
    private readonly env: Env,
    readonly traffic: Traffic,
  ) {
    this.isTemporal = temporalTest(env)
    this.server
      .on('connection', (socket) => this.clients.add(socket.on('close', () => this.clients.delete(socket))))
      .on(
        'request',
        (request, response) => void this.forward(request, response).catch(() => response.destroy()),
      )
      .on('connect', (request, client: Socket, head) => void this.tunnel(request, client, head))
  }

  static async open(env: Env, traffic: Traffic): Promise<HostProxy> {
    const proxy = new HostProxy(env, traffic)
    proxy.socketPath = await listenPrivately(env, 'proxy', proxy.server)
    return proxy
  }

  close(): void {
    this.server.close()
    for (const client of this.clients) client.destroy()
  }

  private async connect(
    destination: Destination,
    protocol: 'http:' | 'https:',
    open: (route: Route) => Promise<Socket>,
  ): Promise<{ socket: Socket; route: Route } | Refusal> {
    const { rules, env, isTemporal } = this
    try {
      const route = await routeTo({ ...destination, protocol }, rules, { env, isTemporal })
      if ('why' in route) return this.traffic.addRefusal(route)
      const socket = await open(route)
      const used = (rules.onceHosts ?? []).filter((entry) => covers(entry, destination))
      this.traffic.addConnection(entryFor(destination), used)
      return { socket, route }
    } catch (error) {
      return this.traffic.addRefusal(failureAt(destination, error))
    }
  }

  private async tunnel(request: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    client.on('error', () => undefined)
    const url = URL.parse(`https://${request.url ?? ''}`)
    const to = url && destinationOf(url)
    const protocol = to?.port === 80 ? 'http:' : 'https:'
    const made = to ? await this.connect(to, protocol, (route) => connectBy(route, to)) : undefined
    if (!made || 'why' in made) {
      const { status, reason, body } = replyTo(made)
      const length = `content-length: ${Buffer.byteLength(body)}`
      client.resume().end(`HTTP/1.1 ${status} ${reason}\r\n${length}\r\nconnection: close\r\n\r\n${body}`)
      return
    }
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n')
    client.unshift(head)
    splice(client, made.socket)
  }

  private async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (refusal?: Refusal) => {
      const { status, reason, body } = replyTo(refusal)
      response.writeHead(status, reason, { 'content-type': 'text/plain; charset=utf-8' }).end(body)
    }
    const url = URL.parse(request.url ?? '')
    const to = url?.protocol === 'http:' && destinationOf(url)
    if (!to) {
      refuse()
      return
    }
    // Many proxies tunnel only to port 443, so one that may resolve the name gets the request itself.
    const relayOf = (route: Route) => ('upstream' in route && !route.address ? route.upstream : undefined)
    const made = await this.connect(to, 'http:', (route) => {
      const relay = relayOf(route)
      return relay ? connectToProxy(relay) : connectBy(route, to)
    })
    if ('why' in made) {
      refuse(made)
      return
    }
    if (request.socket.destroyed) return void made.socket.destroy()

    const relay = relayOf(made.route)
    response.on('close', () => made.socket.destroy())
    const outgoing = httpRequest({
      method: request.method,
      path: (relay ? url.origin : '') + url.pathname + url.search,
      headers: [
        'host',
        url.host,
        ...endToEnd(request),
        ...Object.entries(relay ? loginFor(relay) : {}).flat(),
      ],
      createConnection: () => made.socket,
    })
    outgoing.on('error', (error) =>
      response.headersSent || response.destroyed
        ? response.destroy()
        : refuse(this.traffic.addRefusal(failureAt(to, error))),
    )
    const [reply] = (await once(request.pipe(outgoing), 'response').catch(() => [])) as [IncomingMessage?]
    if (!reply) return
    response.writeHead(reply.statusCode ?? 502, endToEnd(reply)).flushHeaders()
    pipeline(reply, response, () => undefined)
  }
}
