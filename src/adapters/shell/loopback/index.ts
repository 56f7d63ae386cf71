/** Gives each owner of commands one loopback. */
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { promisify } from 'node:util'
import { messageOf } from '../../../domain/errors.js'
import type { Env } from '../../secrets.js'
import type { Confinement } from '../request.js'
import { Loopback } from './loopback.js'
import { IDLE_MS, keepOrClose, takeSpare } from './spares.js'

export type { Loopback }

const LOCAL = 'localhost,127.0.0.1,::1,0.0.0.0'
const PROXY_VARIABLE = /^((https?|all|ftp|no)_|(npm_config|yarn|pip)_(https?_|no_?)?)proxy$/i

const loopbacks = new Map<string, { opened: Promise<Loopback>; users: number; timer?: NodeJS.Timeout }>()
/** The values of PATH with which a loopback has worked. A failure may pass, so it is not remembered. */
const workingPaths = new Set<string | undefined>()

async function probe(loopback: Promise<Loopback>, { PATH }: Env): Promise<string | undefined> {
  try {
    const [program, ...args] = [...(await loopback).enter, '/bin/sh', '-c', ':']
    if (!workingPaths.has(PATH)) await promisify(execFile)(program, args, { env: {}, timeout: 10_000 })
    workingPaths.add(PATH)
    return undefined
  } catch (error) {
    return messageOf(error).trim().split('\n').at(-1)
  }
}

/** Why commands cannot share a loopback here, as with a setuid bubblewrap. Undefined if they can. */
export async function loopbackProblem(env: Env): Promise<string | undefined> {
  if (workingPaths.has(env.PATH)) return undefined
  const opened = Loopback.open(env)
  const problem = await probe(opened, env)
  await opened.then(
    (loopback) => loopback.close(),
    () => undefined,
  )
  return problem
}

/** `work` gets no loopback if the command needs none, or none can be made. Linux then gives it an empty network. */
export async function withLoopback<Result>(
  request: Confinement,
  work: (loopback?: Loopback) => Promise<Result>,
): Promise<Result> {
  const { owner, env, workspace, proxySocket, hostPorts } = request
  if (!request.sandbox || request.allowNetwork || (owner ?? proxySocket) === undefined) return work()

  const key = owner ?? randomUUID()
  const root = workspace.copy?.of ?? workspace.root
  const origin = JSON.stringify([env.PATH, root])
  const open = async () => takeSpare(origin) ?? Loopback.open(env, root, hostPorts)
  const entry = loopbacks.get(key) ?? { opened: open(), users: 0 }
  loopbacks.set(key, entry)
  entry.users++
  clearTimeout(entry.timer)
  const problem = await probe(entry.opened, env)
  const loopback = await entry.opened.catch(() => undefined)
  const close = () => {
    loopbacks.delete(key)
    if (loopback && owner === undefined && problem === undefined) keepOrClose(loopback, origin)
    else loopback?.close()
  }
  try {
    if (problem !== undefined) request.onNoLoopback?.(problem)
    if (!loopback || problem !== undefined) return await work()
    await loopback.route(request)
    return await work(loopback)
  } finally {
    if (--entry.users === 0) {
      if (owner === undefined || problem !== undefined) close()
      else entry.timer = setTimeout(close, IDLE_MS).unref()
    }
  }
}

/** Replaces the machine's proxy variables, whose proxy a sandbox cannot reach. */
export function withProxy(env: Record<string, string>, port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`
  const ours = Object.entries({ HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: LOCAL })
  return Object.fromEntries([
    ...Object.entries(env).filter(([name]) => !PROXY_VARIABLE.test(name)),
    ...ours,
    ...ours.map(([name, value]) => [name.toLowerCase(), value] as const),
  ])
}
