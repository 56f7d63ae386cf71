/**
 * A program that runs in a sandbox's network namespace, since Node cannot enter one. A socket stays in the namespace
 * that made it, so this opens sockets there and passes them to the worker. It ends when the worker disconnects.
 */
import { connect, createServer, type Server, type Socket } from 'node:net'

export interface SocketRequest {
  action: 'listen' | 'connect'
  host: string
  port: number
}

/** Sent with the socket, or with the reason that there is none. */
export interface SocketReply {
  pid: number
  error?: string
}

process.on('message', ({ action, host, port }: SocketRequest) => {
  const reply = (error?: string, socket?: Server | Socket, sent?: () => void) =>
    process.send?.({ pid: process.pid, error } satisfies SocketReply, socket, {}, sent)
  const fail = (error: Error) => reply(error.message)
  if (action === 'listen') {
    const server = createServer().once('error', fail)
    server.listen(port, host, () => reply(undefined, server, () => server.close()))
  } else {
    // Paused from the start, or this process could read a server's greeting.
    const socket = connect(port, host).pause().once('error', fail)
    socket.once('connect', () => reply(undefined, socket))
  }
})
process.on('disconnect', () => process.exit())
