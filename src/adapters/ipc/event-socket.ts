/** Carries a worker's events to followers in other processes, as lines of JSON over its presence socket. */
import { connect, type Socket } from 'node:net'
import { createInterface } from 'node:readline'
import type { LiveEvent } from '../../domain/run/events.js'
import { socketsOf } from './presence.js'
import type { Env } from '../secrets.js'

/** A follower with this much unread is disconnected. It reconnects by itself. */
const MAX_UNREAD_BYTES = 2 ** 20
const SCAN_INTERVAL_MS = 200

/** `changed` means that the run's memo has changed. */
export type RelayMessage = LiveEvent | { type: 'changed' }

const onLines = (socket: Socket, listener: (line: string) => void): void =>
  void createInterface(socket)
    .on('line', listener)
    .on('error', () => socket.destroy())

function writeMessage(socket: Socket, message: RelayMessage): void {
  if (socket.writableLength > MAX_UNREAD_BYTES) socket.destroy()
  else socket.write(`${JSON.stringify(message)}\n`)
}

/** The worker's end. A follower sends one line, the uid of its run. */
export class Relay {
  private readonly followers = new Map<Socket, string | undefined>()

  readonly accept = (socket: Socket): void => {
    this.followers.set(socket.unref(), undefined)
    socket.on('error', () => undefined).on('close', () => this.followers.delete(socket))
    onLines(socket, (uid) => this.followers.set(socket, uid))
  }

  send(uid: string, message: RelayMessage): void {
    for (const [socket, followed] of this.followers) if (followed === uid) writeMessage(socket, message)
  }

  close(): void {
    for (const socket of this.followers.keys()) socket.destroy()
  }
}

function parseMessage(line: string): RelayMessage | undefined {
  try {
    return JSON.parse(line) as RelayMessage
  } catch {
    // A dropped connection may end in a partial line.
    return undefined
  }
}

/** Receives a run's events from every current or future worker of its queue on this machine. Returns a function that unsubscribes. */
export function subscribe(
  env: Env,
  { queue, uid, isMuted }: { queue: string; uid: string; isMuted: () => boolean },
  listener: (message: RelayMessage) => void,
): () => void {
  const attached = new Map<string, Socket>()
  let stopped = false
  const attach = (path: string) => {
    if (stopped || attached.has(path)) return
    const socket = connect(path)
    attached.set(path, socket)
    socket.on('error', () => undefined).on('close', () => attached.delete(path))
    socket.write(`${uid}\n`)
    onLines(socket, (line) => {
      const message = parseMessage(line)
      if (message && !isMuted()) listener(message)
    })
  }
  const scan = () => {
    try {
      if (!isMuted()) socketsOf(env, queue).forEach(attach)
    } catch {
      // Live events are optional: the run is still followed through the server.
    }
  }
  const timer = setInterval(scan, SCAN_INTERVAL_MS)
  scan()
  return () => {
    stopped = true
    clearInterval(timer)
    for (const socket of attached.values()) socket.destroy()
  }
}
