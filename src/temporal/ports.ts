import { once } from 'node:events'
import { type AddressInfo, createServer, type Server } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'

export const LOOPBACK = '127.0.0.1'

const Port = z.int().min(1).max(65_535)
export const Ports = z.object({ grpc: Port, ui: Port })
export type Ports = z.infer<typeof Ports>

/** Two free ports. It prefers the previous ones, so that links and waiting workers keep working. */
export async function choosePorts(last: Ports | undefined): Promise<Ports> {
  const grpc = await hold(last?.grpc)
  const ui = await hold(last?.ui)
  const ports = { grpc: portOf(grpc), ui: portOf(ui) }
  await Promise.all([grpc, ui].map((server) => once(server.close(), 'close')))
  return ports
}

async function hold(wanted: number | undefined): Promise<Server> {
  // Another starter may hold the port for a moment, making this same check.
  for (let tries = 0; wanted && tries < 4; tries++) {
    const server = await listen(wanted).catch(() => sleep(25))
    if (server) return server
  }
  return listen(0)
}

async function listen(port: number): Promise<Server> {
  const server = createServer((socket) => socket.destroy())
  await once(server.listen(port, LOOPBACK), 'listening')
  return server
}

const portOf = (server: Server): number => (server.address() as AddressInfo).port
