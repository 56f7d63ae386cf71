/** Finds the live processes on this machine. Each listens on a Unix socket, which, unlike a pid file, dies with it. */
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, linkSync, lstatSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { readFile, rm } from 'node:fs/promises'
import { connect, createServer, type Server, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { promisify } from 'node:util'
import { codeOf, WaggleError } from '../../domain/errors.js'
import { hashOf } from '../hash.js'
import { waggleHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'

// A socket's path is limited to about 100 bytes.
const MAX_FOLDER_BYTES = 72
const ANCHOR = 'the process itself'

/** This process's own entries. Every step takes a lock, so checking these must not need a connection. */
const ownPaths = new Set<string>()

export function socketFolder(env: Env): string {
  const folder = join(waggleHome(env), 'workers')
  return Buffer.byteLength(folder) <= MAX_FOLDER_BYTES
    ? folder
    : join(tmpdir(), `waggle-${hashOf(folder, 8)}`)
}

function makeSocketFolder(env: Env): string {
  const folder = socketFolder(env)
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  // In a temp folder, another user could have made it first.
  if (folder.startsWith(waggleHome(env)) || lstatSync(folder).uid === process.getuid?.()) return folder
  throw new WaggleError(`${folder} belongs to another user. Set TMPDIR to a folder of your own.`, {
    code: 'setup',
  })
}

const newPath = (env: Env, name: string): string =>
  join(makeSocketFolder(env), `${hashOf(name, 12)}.${process.pid}.${randomUUID().slice(0, 6)}`)

async function listen(path: string, onConnection: (socket: Socket) => void): Promise<Server> {
  const server = createServer(onConnection).unref()
  await once(server.listen(path), 'listening')
  ownPaths.add(path)
  return server
}

/** Registers this process as a worker of the queue. Returns a function that unregisters it. */
export async function register(
  env: Env,
  queue: string,
  onConnection: (socket: Socket) => void,
): Promise<() => void> {
  const path = newPath(env, queue)
  const server = await listen(path, onConnection)
  return () => {
    ownPaths.delete(path)
    server.close()
  }
}

const swept = new Set<string>()

/** Makes a server listen on a new socket that only this user can reach, and returns its path. */
export async function listenPrivately(env: Env, name: string, server: Server): Promise<string> {
  const kind = join(socketFolder(env), name)
  // As a side effect, this removes the sockets of dead processes.
  if (!swept.has(kind)) await registeredPids(env, name).finally(() => swept.add(kind))
  const path = newPath(env, name)
  await once(server.unref().listen(path), 'listening')
  return path
}

/** For each socket folder, one socket that lives as long as this process. Lock entries are hard links to it. */
const anchors = new Map<string, string>()

async function anchorIn(env: Env): Promise<string> {
  const known = anchors.get(socketFolder(env))
  if (known !== undefined && existsSync(known)) return known
  const path = newPath(env, ANCHOR)
  // Recorded before the first await, so that concurrent steps share one socket.
  const listening = listen(path, (socket) => socket.destroy())
  anchors.set(socketFolder(env), path)
  await listening
  // As a side effect, this removes the sockets of dead processes.
  await registeredPids(env, ANCHOR)
  return path
}

/** Like `register`, but takes no connections. A hard link needs no new inode, and so costs far less than a socket. */
export async function markHeld(env: Env, name: string): Promise<() => void> {
  const anchor = await anchorIn(env)
  const path = newPath(env, name)
  linkSync(anchor, path)
  ownPaths.add(path)
  return () => {
    if (ownPaths.delete(path)) rmSync(path, { force: true })
  }
}

const pidOf = (socket: string): number => Number(basename(socket).split('.')[1])

/** The state letter that `ps` shows, or undefined if there is no such process. */
async function stateOf(pid: number): Promise<string | undefined> {
  const state =
    process.platform === 'linux'
      ? readFile(`/proc/${pid}/stat`, 'utf8').then((stat) => stat.charAt(stat.lastIndexOf(')') + 2))
      : promisify(execFile)('/bin/ps', ['-o', 'state=', '-p', String(pid)]).then(({ stdout }) => stdout[0])
  return state.catch(() => undefined)
}

async function isLive(path: string): Promise<boolean> {
  if (ownPaths.has(path)) return true
  const socket = connect(path)
  try {
    await once(socket, 'connect')
    return true
  } catch (error) {
    // A suspended worker's backlog fills up.
    if (codeOf(error) !== 'ECONNREFUSED' && codeOf(error) !== 'ENOENT') return codeOf(error) === 'EAGAIN'
    // A live process's socket refuses too: just before it listens, and on macOS when its backlog is full.
    const state = await stateOf(pidOf(path))
    if (state === undefined) await rm(path, { force: true })
    return state === 'T' && process.platform !== 'linux' && codeOf(error) !== 'ENOENT'
  } finally {
    socket.destroy()
  }
}

/** The sockets of a queue's workers, including stale ones that killed workers left. */
export function socketsOf(env: Env, queue: string): string[] {
  const folder = socketFolder(env)
  const prefix = hashOf(queue, 12)
  const names = existsSync(folder) ? readdirSync(folder) : []
  return names.filter((name) => name.startsWith(prefix)).map((name) => join(folder, name))
}

/** The pid of each live socket. */
export async function registeredPids(env: Env, queue: string): Promise<number[]> {
  const sockets = socketsOf(env, queue)
  const live = await Promise.all(sockets.map(isLive))
  return sockets.filter((_, index) => live[index]).map(pidOf)
}

export const isServedHere = async (env: Env, queue: string): Promise<boolean> =>
  (await registeredPids(env, queue)).length > 0

export async function findSuspended(pids: number[]): Promise<number | undefined> {
  const states = await Promise.all(pids.map(stateOf))
  return pids.find((_, index) => states[index] === 'T')
}
