/** Decides whether this process may serve a run that it did not just start, and gets the worker for it. */
import { acquireProcessLock, suspendedMessage } from '../../adapters/ipc/process-lock.js'
import { WaggleError } from '../../domain/errors.js'
import { isShared } from '../../domain/run/hosts.js'
import type { Settings } from '../../domain/run/settings.js'
import type { Server } from '../../temporal/index.js'
import type { ClientContext } from '../context.js'
import { requireServable } from '../runs/ceiling.js'
import { isHeldHere } from '../runs/cluster.js'
import { hasWorker, type RunView } from '../runs/view.js'
import { envToServe } from '../start/preflight.js'
import type { WorkerLease } from './worker-pool.js'

/** A shared queue is taken over only on the run's host, or where the server is this machine's own. */
export async function mayServe(
  { cluster, env }: ClientContext,
  server: Server,
  view: RunView,
): Promise<boolean> {
  if (cluster) return false
  return !isShared(view.queue) || (view.host === undefined ? server.embedded : isHeldHere(view, env))
}

export const workerFor = ({ workers, env: own }: ClientContext, server: Server, view: RunView, env = own) =>
  workers.acquire({ server, env, queue: view.queue, model: view.planModel ?? view.model })

/** Gives undefined where another process serves the run. Of several that try at once, one gets it. */
export async function takeOver(
  context: ClientContext,
  server: Server,
  view: RunView,
  changes: Settings,
): Promise<WorkerLease | undefined> {
  const { env, workers, toolbox } = context
  const unlock = await acquireProcessLock(env, `take over ${view.queue}`, {
    onSuspended(pid) {
      throw new WaggleError(suspendedMessage(pid, 'is taking this run over'), { code: 'conflict' })
    },
  })
  try {
    if (!workers.serves(view.queue) && (await hasWorker(server, env, view.queue))) return undefined
    await requireServable(context, server, view, changes)
    const runEnv = envToServe(view, changes, env, toolbox)
    // Whoever starts a run writes its recorded address, so under a ceiling the keys never go there.
    return await workerFor(context, server, view, context.ceiling ? env : runEnv)
  } finally {
    unlock()
  }
}
