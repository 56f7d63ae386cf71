/** Carries a worker's events to followers in other processes, as lines of JSON over its presence socket. */
import { connect, type Socket } from 'node:net'
import { createInterface } from 'node:readline'
import type { RunEvent } from '../../domain/run/events.js'
import { socketsOf } from './presence.js'
import type { Env } from '../secrets.js'

/** A follower that falls this far behind is dropped. It attaches again once it reads. */
const MAX_UNREAD_BYTES = 2 ** 20
const LOOK_EVERY_MS = 200

/** `changed` says that the run's memo is worth reading again. */
export type RelayMessage = RunEvent | { type: 'changed' }

const onLines = (socket: Socket, listener: (line: string) => void): void =>
  void createInterface(socket)
    .on('line', listener)
    .on('error', () => socket.destroy())

function tell(socket: Socket, word: RelayMessage): void {
  if (socket.writableLength > MAX_UNREAD_BYTES) socket.destroy()
  else socket.write(`${JSON.stringify(word)}\n`)
}

/** The worker's end. A follower sends one line, the uid of its run. */
export class Relay {
  private readonly followers = new Map<Socket, string | undefined>()

  /** `underWay` gives the events that bring a late follower up to date. */
  constructor(private readonly underWay: (uid: string) => RunEvent[]) {}

  readonly admit = (socket: Socket): void => {
    this.followers.set(socket.unref(), undefined)
    socket.on('error', () => undefined).on('close', () => this.followers.delete(socket))
    onLines(socket, (uid) => {
      this.followers.set(socket, uid)
      for (const event of this.underWay(uid)) tell(socket, event)
    })
  }

  send(uid: string, word: RelayMessage): void {
    for (const [socket, followed] of this.followers) if (followed === uid) tell(socket, word)
  }

  close(): void {
    for (const socket of this.followers.keys()) socket.destroy()
  }
}

function parseWord(line: string): RelayMessage | undefined {
  try {
    return JSON.parse(line) as RelayMessage
  } catch {
    // A connection that is dropped may end in half a line.
    return undefined
  }
}

/** Hears of a run from every worker on this machine that serves its queue, now or later. Gives the function that stops. */
export function subscribe(
  env: Env,
  { queue, uid }: { queue: string; uid: string },
  listener: (word: RelayMessage) => void,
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
      const word = parseWord(line)
      if (word) listener(word)
    })
  }
  const look = () => {
    try {
      socketsOf(env, queue).forEach(attach)
    } catch {
      // The live view is a courtesy: the run is still followed through the server.
    }
  }
  const timer = setInterval(look, LOOK_EVERY_MS)
  look()
  return () => {
    stopped = true
    clearInterval(timer)
    for (const socket of attached.values()) socket.destroy()
  }
}
