/** Lets the user reach a server that listens on a sandbox's own loopback. */
import { once } from 'node:events'
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net'
import { WaggleError } from '../../../domain/errors.js'
import { startHelper, type Helper } from '../loopback/namespace.js'
import { splice } from '../loopback/tunnel.js'
import type { BackgroundProcess } from './process.js'
import { holds, runningIn } from './registry.js'

export interface OpenedPort {
  url: string
  close(): Promise<void>
}

const urlOf = (port: number) => `http://127.0.0.1:${port}`

async function listenerOn(root: string, port: number): Promise<BackgroundProcess> {
  const inUse: number[] = []
  for (const each of runningIn(root)) {
    const { ports } = await each.listening()
    if (ports.includes(port)) return each
    inUse.push(...ports)
  }
  const fix = inUse.length > 0 ? `Name one of: ${inUse.join(', ')}.` : 'Ask the agent to start the server.'
  throw new WaggleError(`No background process listens on port ${port}. ${fix}`)
}

async function listenOnMachine(server: Server, port: number): Promise<number> {
  const listen = (on: number) => once(server.listen(on, '127.0.0.1'), 'listening')
  await listen(port).catch(() => listen(0))
  return (server.address() as AddressInfo).port
}

export async function forwardPort(root: string, port: number): Promise<OpenedPort> {
  let listener = await listenerOn(root, port)
  // Its port is the machine's already.
  if (!listener.isPrivate) return { url: `http://localhost:${port}`, close: () => Promise.resolve() }

  let entered: { listener: BackgroundProcess; helper: Helper } | undefined
  async function connectInside(): Promise<Socket> {
    // The agent may have restarted its server.
    if (!listener.isRunning) listener = await listenerOn(root, port)
    if (!server.listening || !listener.started || !listener.isPrivate) throw new Error('The port is closed.')
    if (entered?.listener !== listener) {
      entered?.helper.close()
      entered = { listener, helper: startHelper(listener.started.enter) }
    }
    const { helper } = entered
    return helper.connect('127.0.0.1', port).catch(() => helper.connect('::1', port))
  }

  const connections = new Set<Socket>()
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    connections.add(socket)
    socket.on('error', () => undefined).on('close', () => connections.delete(socket))
    connectInside().then(
      (inside) => splice(socket, inside),
      () => socket.destroy(),
    )
  })
  const close = async () => {
    holds.get(root)?.closers.delete(close)
    const closed = new Promise((resolve) => server.close(resolve))
    for (const socket of connections) socket.destroy()
    entered?.helper.close()
    await closed
  }
  const url = urlOf(await listenOnMachine(server, port))
  holds.get(root)?.closers.add(close)
  return { url, close }
}
