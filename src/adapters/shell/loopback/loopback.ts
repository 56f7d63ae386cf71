import { once } from 'node:events'
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net'
import pLimit from 'p-limit'
import type { Env } from '../../secrets.js'
import { findProgram } from '../programs.js'
import type { ShellRequest } from '../request.js'
import { createNamespace, startHelper, type Helper, type Namespace } from './namespace.js'
import { splice, tunnelTo } from './tunnel.js'

/**
 * The loopback of sandboxed commands, with their ways out: the proxy's port and the machine's forwarded ports. This
 * process accepts those connections, so no sandbox sees a proxy's socket. On macOS the loopback is the machine's.
 */
export class Loopback {
  readonly proxyPort: number
  private proxySocket: string | undefined
  private readonly hostPorts = new Map<number, Server[]>()
  private readonly connections = new Set<Socket>()
  private readonly oneAtATime = pLimit(1)

  private constructor(
    private readonly proxy: Server,
    private readonly namespace?: Namespace,
  ) {
    this.proxyPort = (proxy.address() as AddressInfo).port
    this.serve(proxy, async (path) => {
      const socket = connect({ path, allowHalfOpen: true })
      await once(socket, 'connect')
      return socket
    })
  }

  static async open(env: Env, workspace?: string, hostPorts: number[] = []): Promise<Loopback> {
    if (process.platform !== 'linux') {
      const server = createServer()
      await once(server.listen(0, '127.0.0.1'), 'listening')
      return new Loopback(server)
    }
    const [bwrap, nsenter] = ['bwrap', 'nsenter'].map((name) => findProgram(name, env, workspace))
    if (!bwrap || !nsenter) throw new Error(`${bwrap ? 'nsenter' : 'bwrap'} is not on the PATH`)
    const { namespace, server, helper } = await createNamespace(bwrap, nsenter)
    const loopback = new Loopback(server, namespace)
    await loopback.forward(hostPorts, helper)
    return loopback
  }

  get enter(): string[] {
    return this.namespace?.enter ?? []
  }

  get isUntouched(): boolean {
    return this.namespace?.isUntouched() ?? false
  }

  /** Points the ways out at a command's proxy. Processes that were started earlier then use it too. */
  route({ proxySocket, hostPorts = [] }: Pick<ShellRequest, 'proxySocket' | 'hostPorts'>): Promise<void> {
    return this.oneAtATime(async () => {
      this.proxySocket = proxySocket
      for (const [port, servers] of this.hostPorts) {
        if (hostPorts.includes(port)) continue
        for (const server of servers) server.close()
        this.hostPorts.delete(port)
      }
      const missing = hostPorts.filter((port) => !this.hostPorts.has(port))
      if (this.namespace && missing.length > 0) await this.forward(missing, startHelper(this.enter))
    })
  }

  close(): void {
    for (const server of [this.proxy, ...[...this.hostPorts.values()].flat()]) server.close()
    for (const socket of this.connections) socket.destroy()
    this.namespace?.close()
  }

  private async forward(ports: number[], helper: Helper): Promise<void> {
    for (const port of new Set(ports)) {
      // IPv6 may be off. A background process may have the port, which the next command then tries again.
      const tries = await Promise.allSettled(['127.0.0.1', '::1'].map((host) => helper.listen(host, port)))
      const servers = tries.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []))
      for (const server of servers) this.serve(server, (proxySocket) => tunnelTo(port, proxySocket))
      if (servers.length > 0) this.hostPorts.set(port, servers)
    }
    helper.close()
  }

  private serve(server: Server, dial: (proxySocket: string) => Promise<Socket>): void {
    server.on('error', () => undefined).unref()
    server.on('connection', (socket) => {
      socket.allowHalfOpen = true
      this.connections.add(socket)
      socket.on('error', () => undefined).on('close', () => this.connections.delete(socket))
      if (this.proxySocket === undefined) return void socket.destroy()
      dial(this.proxySocket).then(
        (far) => splice(socket, far),
        () => socket.destroy(),
      )
    })
  }
}
