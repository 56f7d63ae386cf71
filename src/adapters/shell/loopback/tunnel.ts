import { once } from 'node:events'
import { request, type IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'

/** Joins two connections. Each direction ends by itself, and a failure ends both. */
export function splice(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.allowHalfOpen = true
    from.on('error', () => to.destroy()).on('close', () => to.destroySoon())
    from.pipe(to)
    if (from.destroyed) to.destroy()
  }
}

/** A connection to a port of the machine's loopback. Throws if the proxy refuses it. */
export async function tunnelTo(port: number, proxySocket: string): Promise<Socket> {
  const path = `localhost:${port}`
  const asked = request({
    socketPath: proxySocket,
    method: 'CONNECT',
    path,
    headers: { host: path },
    agent: false,
  })
  const [{ statusCode }, socket, head] = (await once(asked.end(), 'connect')) as [
    IncomingMessage,
    Socket,
    Buffer,
  ]
  if (statusCode !== 200) {
    socket.destroy()
    throw new Error(`The proxy refused ${path}.`)
  }
  socket.unshift(head)
  return socket
}
