/** A Linux network namespace that has only a loopback. Open descriptors keep it alive, so it ends with this process. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readSync } from 'node:fs'
import type { Server, Socket } from 'node:net'
import { text } from 'node:stream/consumers'
import pLimit from 'p-limit'
import { builtFile } from '../../fs/paths.js'
import type { SocketReply, SocketRequest } from './helper.js'

/** Opens sockets in a namespace, until it is closed. */
export interface Helper {
  listen(host: string, port: number): Promise<Server>
  connect(host: string, port: number): Promise<Socket>
  close(): void
}

export interface Namespace {
  /** Put before a program's arguments, it runs that program in the namespace. */
  enter: string[]
  /** No packet has crossed it, so no port lingers from a connection. Its only socket is the server that it came with. */
  isUntouched(): boolean
  close(): void
}

export function startHelper(prefix: string[]): Helper & { pid: () => number | undefined } {
  const [program, ...args] = [...prefix, process.execPath, builtFile('adapters/shell/loopback/helper.js')]
  // Detached, so that Ctrl-C at the terminal does not reach it.
  const child = spawn(program, args, {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  })
  const stderr = child.stderr ? text(child.stderr).catch(() => '') : ''
  const ended = once(child, 'exit').then(async () => {
    throw new Error((await stderr).trim().split('\n').at(-1) || 'The helper of the sandbox ended.')
  })
  ended.catch(() => undefined)

  let pid: number | undefined
  const oneAtATime = pLimit(1)
  const ask = <Handle>(request: SocketRequest) =>
    oneAtATime(async () => {
      child.send(request, () => undefined)
      const [reply, handle] = (await Promise.race([once(child, 'message'), ended])) as [SocketReply, Handle]
      pid = reply.pid
      if (reply.error !== undefined) throw new Error(reply.error)
      return handle
    })
  return {
    pid: () => pid,
    listen: (host, port) => ask<Server>({ action: 'listen', host, port }),
    connect: (host, port) => ask<Socket>({ action: 'connect', host, port }),
    close() {
      if (child.connected) child.disconnect()
    },
  }
}

function readFromStart(fd: number): string {
  const buffer = Buffer.alloc(4096)
  return buffer.toString('latin1', 0, readSync(fd, buffer, { position: 0 }))
}

/** Returns a new namespace, with a server that listens in it and a helper that the caller must close. */
export async function createNamespace(
  bwrap: string,
  nsenter: string,
): Promise<{ namespace: Namespace; server: Server; helper: Helper }> {
  // Bubblewrap brings the loopback up. The capability lets a port below 1024 be forwarded.
  const unshare = ['--unshare-user', '--unshare-net', '--cap-add', 'CAP_NET_BIND_SERVICE']
  const helper = startHelper([bwrap, ...unshare, '--dev-bind', '/', '/'])
  try {
    const server = await helper.listen('127.0.0.1', 0)
    const held: number[] = []
    const hold = (name: string) => {
      const fd = openSync(`/proc/${helper.pid() ?? 0}/${name}`, 'r')
      held.push(fd)
      return fd
    }
    const flags = ['user', 'net'].map((kind) => `--${kind}=/proc/${process.pid}/fd/${hold(`ns/${kind}`)}`)
    const [devices, sockets] = [hold('net/dev'), hold('net/sockstat')]
    return {
      namespace: {
        enter: [nsenter, '--preserve-credentials', ...flags, '--'],
        isUntouched: () =>
          /^ *lo: +0 /m.test(readFromStart(devices)) &&
          readFromStart(sockets).startsWith('sockets: used 1\n'),
        close: () => held.splice(0).forEach((fd) => closeSync(fd)),
      },
      server,
      helper,
    }
  } catch (error) {
    helper.close()
    throw error
  }
}
