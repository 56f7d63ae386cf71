import type { Env } from '../../adapters/secrets.js'
import type { Server } from '../../temporal/index.js'
import type { RunningWorker, WorkerSetup } from '../../worker/create.js'
import { RefCounted } from './ref-counted.js'

/** How long a step may go on after a pause. A command that ends in time has a known outcome. */
const PAUSE_GRACE_MS = 2000

interface PooledWorker {
  worker: RunningWorker
  /** Set once the worker has failed. */
  failure?: { error: unknown }
  graceMs?: number
}

export interface WorkerLease {
  throwIfFailed(): void
  /** The last lease stops the worker. Steps under way finish, unless one release has asked to `interrupt` them. */
  release(options: { interrupt: boolean }): Promise<void>
}

/** The workers of one Hive: one for each queue in use, stopped when no run needs it. */
export class WorkerPool {
  private readonly byQueue = new Map<string, RefCounted<PooledWorker>>()

  constructor(private readonly setup: Omit<WorkerSetup, 'server' | 'queue'>) {}

  serves(queue: string): boolean {
    return this.byQueue.get(queue)?.inUse ?? false
  }

  async acquire(
    place: Pick<WorkerSetup, 'server' | 'queue' | 'model' | 'defaults'> & { env: Env },
  ): Promise<WorkerLease> {
    const { queue } = place
    const shared =
      (this.serves(queue) && this.byQueue.get(queue)) ||
      new RefCounted(() => startPooled({ ...this.setup, ...place }), stopPooled)
    this.byQueue.set(queue, shared)
    const { resource: pooled, release } = await shared.acquire()
    return {
      throwIfFailed() {
        if (pooled.failure) throw pooled.failure.error
      },
      release: ({ interrupt }) => {
        if (interrupt) pooled.graceMs = PAUSE_GRACE_MS
        const stopped = release()
        if (!shared.inUse) this.byQueue.delete(queue)
        return stopped
      },
    }
  }

  /** Lets the workflows of a queue handle their signals while `work` lasts, and runs none of their steps. */
  async withoutSteps<Result>(server: Server, queue: string, work: () => Promise<Result>): Promise<Result> {
    const worker = await (
      await loadWorker()
    ).createWorker({ ...this.setup, server, queue, toolbox: undefined })
    const working = work()
    return Promise.race([working, worker.done.then(() => working)]).finally(() => worker.drain())
  }

  /** Loads the worker's code now, while a server that has to start does so. `acquire` reports a failure. */
  preload(): void {
    loadWorker().catch(() => undefined)
  }
}

// Loaded late: a client that only reads runs needs none of it.
const loadWorker = () => import('../../worker/create.js')

async function startPooled(setup: WorkerSetup): Promise<PooledWorker> {
  const pooled: PooledWorker = { worker: await (await loadWorker()).createWorker(setup) }
  pooled.worker.done.catch((error: unknown) => (pooled.failure = { error }))
  return pooled
}

async function stopPooled({ worker, graceMs }: PooledWorker): Promise<void> {
  const timer =
    graceMs === undefined
      ? undefined
      : setTimeout(() => void worker.interrupt().catch(() => undefined), graceMs)
  await worker.drain().finally(() => clearTimeout(timer))
}
