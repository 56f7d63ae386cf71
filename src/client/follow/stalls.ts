/** Finds machine problems that stop a run before it can park, so that the run itself cannot report them. */
import { waggleHome } from '../../adapters/fs/paths.js'
import { registeredPids, findSuspended } from '../../adapters/ipc/presence.js'
import { suspendedMessage } from '../../adapters/ipc/process-lock.js'
import { serverDiskProblem } from '../../temporal/home.js'
import type { Env } from '../../adapters/secrets.js'
import type { Server } from '../../temporal/index.js'

const CHECK_INTERVAL_MS = 2000

async function findStall(env: Env, server: Server, queue: string): Promise<string | undefined> {
  const suspended = await findSuspended(await registeredPids(env, queue))
  if (suspended !== undefined) return suspendedMessage(suspended, 'serves this run')
  return server.embedded ? serverDiskProblem(env) : undefined
}

interface Watch {
  timer: NodeJS.Timeout
  listeners: Set<(stall: string | undefined) => void>
}

/** All the runs of a queue stall together, so they share one check. */
const watches = new Map<string, Watch>()

function startWatch(env: Env, server: Server, queue: string): Watch {
  const listeners: Watch['listeners'] = new Set()
  const check = () =>
    findStall(env, server, queue).then(
      (stall) => listeners.forEach((listener) => listener(stall)),
      () => undefined,
    )
  return { listeners, timer: setInterval(() => void check(), CHECK_INTERVAL_MS).unref() }
}

/** Reports each stall once. Gives the function that stops. */
export function watchForStalls(
  env: Env,
  server: Server,
  queue: string,
  report: (message: string) => void,
): () => void {
  const key = `${waggleHome(env)} ${queue}`
  const watch = watches.get(key) ?? startWatch(env, server, queue)
  watches.set(key, watch)
  let reported: string | undefined
  const listener = (stall: string | undefined) => {
    if (stall !== undefined && stall !== reported) report(stall)
    reported = stall
  }
  watch.listeners.add(listener)
  return () => {
    if (!watch.listeners.delete(listener) || watch.listeners.size > 0) return
    clearInterval(watch.timer)
    watches.delete(key)
  }
}
