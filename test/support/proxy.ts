import { once } from 'node:events'
import { createServer, request, type IncomingMessage } from 'node:http'
import { connect, type AddressInfo, type Socket } from 'node:net'

const ERROR_PAGE = '<p>Refused</p>'.repeat(10_000)

/** A forward proxy on loopback. It resolves nothing: whatever host is asked for, it connects to that port of loopback. */
export async function startProxy({ login, refuse }: { login?: string; refuse?: RegExp } = {}) {
  /** Each request, as `CONNECT host:port` or `GET url`. */
  const seen: string[] = []
  const sockets = new Set<Socket>()
  function refusalOf({ method = '', url = '', headers }: IncomingMessage): number | undefined {
    seen.push(`${method} ${url}`)
    if (login && headers['proxy-authorization'] !== `Basic ${btoa(login)}`) return 407
    return refuse?.test(url) ? 403 : undefined
  }
  const server = createServer((incoming, response) => {
    const refusal = refusalOf(incoming)
    if (refusal) return void response.writeHead(refusal).end(ERROR_PAGE)
    const { port, pathname, search } = new URL(incoming.url ?? '')
    const headers = { ...incoming.headers }
    delete headers['proxy-authorization']
    const target = { host: '127.0.0.1', port, path: pathname + search, method: incoming.method, headers }
    const outgoing = request({ ...target, agent: false }, (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders()
      reply.on('error', () => response.destroy()).pipe(response)
    })
    incoming.pipe(outgoing).on('error', () => response.destroy())
    response.on('close', () => outgoing.destroy())
  })
  server.on('connection', (socket) => sockets.add(socket))
  server.on('connect', (incoming, client) => {
    client.on('error', () => undefined)
    const refusal = refusalOf(incoming)
    if (refusal) return void client.end(`HTTP/1.1 ${refusal} Refused\r\n\r\n`)
    const upstream = connect(Number(incoming.url?.split(':').at(-1)), '127.0.0.1', () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n')
      client.pipe(upstream).pipe(client)
    })
    sockets.add(upstream.on('error', () => client.destroy()))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    host,
    url: `http://${host}`,
    seen,
    async close() {
      for (const socket of sockets) socket.destroy()
      await once(server.close(), 'close')
    },
  }
}
