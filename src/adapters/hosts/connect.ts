/** Opens the connection that a route calls for. */
import { once } from 'node:events'
import { request as httpRequest, type IncomingMessage } from 'node:http'
import { connect, isIP, type Socket } from 'node:net'
import { connect as connectTls } from 'node:tls'
import type { Destination } from '../../domain/network/hosts.js'
import { lookupBy, withoutBrackets } from '../addresses.js'
import { ProxyError, type Proxy } from '../proxy.js'
import type { Route } from './route.js'

const CONNECT_TIMEOUT_MS = 30_000

async function awaiting(socket: Socket, event: Promise<unknown>): Promise<Socket> {
  const timer = setTimeout(
    () => socket.destroy(new Error(`No answer came within ${CONNECT_TIMEOUT_MS / 1000} s.`)),
    CONNECT_TIMEOUT_MS,
  )
  // Between this wait and the caller's own listener, an error would end the worker.
  socket.on('error', () => undefined)
  await event.finally(() => clearTimeout(timer))
  return socket
}

export function connectToProxy(proxy: Proxy): Promise<Socket> {
  const { protocol, hostname, port } = new URL(proxy.origin)
  const isTls = protocol === 'https:'
  const host = withoutBrackets(hostname)
  const target = { host, port: Number(port || (isTls ? 443 : 80)) }
  const socket = isTls
    ? connectTls({ ...target, servername: isIP(host) ? undefined : host })
    : connect(target)
  return awaiting(socket, once(socket, isTls ? 'secureConnect' : 'connect')).catch((error: unknown) => {
    throw new ProxyError(proxy, error)
  })
}

export const loginFor = ({ token }: Proxy): Record<string, string> =>
  token === undefined ? {} : { 'proxy-authorization': token }

async function tunnel(proxy: Proxy, target: string): Promise<Socket> {
  const socket = await connectToProxy(proxy)
  const headers = { host: target, ...loginFor(proxy) }
  const request = httpRequest({ method: 'CONNECT', path: target, headers, createConnection: () => socket })
  const opened = once(request.end(), 'connect').then((reply) => {
    const [{ statusCode = 0 }, , head] = reply as [IncomingMessage, Socket, Buffer]
    // ProxyError reads the status from this wording, which is undici's.
    if (statusCode !== 200) throw new Error(`Proxy response (${statusCode})`)
    socket.unshift(head)
  })
  return awaiting(socket, opened).catch((error: unknown) => {
    socket.destroy()
    throw new ProxyError(proxy, error)
  })
}

export function connectBy(route: Route, { host, port }: Destination): Promise<Socket> {
  if ('upstream' in route) return tunnel(route.upstream, `${route.address ?? host}:${port}`)
  const lookup = lookupBy(() => Promise.resolve(route.addresses))
  const socket = connect({ host: withoutBrackets(host), port, lookup, allowHalfOpen: true, noDelay: true })
  return awaiting(socket, once(socket, 'connect'))
}
