/** Faults that stop a run where it cannot park, and so cannot say why. */
import { waggleHome } from '../../adapters/fs/paths.js'
import { registeredPids, findSuspended } from '../../adapters/ipc/presence.js'
import { suspendedMessage } from '../../adapters/ipc/process-lock.js'
import { serverDiskFault } from '../../temporal/home.js'
import type { Line } from '../runs/signals.js'

const LOOK_EVERY_MS = 2000

async function findStall({ server, env }: Line, queue: string): Promise<string | undefined> {
  const sleeper = await findSuspended(await registeredPids(env, queue))
  if (sleeper !== undefined) return suspendedMessage(sleeper, 'serves this run')
  return server.embedded ? serverDiskFault(env) : undefined
}

interface Watch {
  timer: NodeJS.Timeout
  listeners: Set<(stall: string | undefined) => void>
}

/** All the runs of a queue stall together, so one look serves them. */
const watches = new Map<string, Watch>()

function startWatch(line: Line, queue: string): Watch {
  const listeners: Watch['listeners'] = new Set()
  const look = () =>
    findStall(line, queue).then(
      (stall) => listeners.forEach((listener) => listener(stall)),
      () => undefined,
    )
  return { listeners, timer: setInterval(() => void look(), LOOK_EVERY_MS).unref() }
}

/** Tells of each stall once. Gives the function that stops. */
export function watchForStalls(line: Line, queue: string, tell: (message: string) => void): () => void {
  const key = `${waggleHome(line.env)} ${queue}`
  const watch = watches.get(key) ?? startWatch(line, queue)
  watches.set(key, watch)
  let told: string | undefined
  const listener = (stall: string | undefined) => {
    if (stall !== undefined && stall !== told) tell(stall)
    told = stall
  }
  watch.listeners.add(listener)
  return () => {
    if (!watch.listeners.delete(listener) || watch.listeners.size > 0) return
    clearInterval(watch.timer)
    watches.delete(key)
  }
}
