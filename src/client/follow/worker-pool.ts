import type { Env } from '../../adapters/secrets.js'
import type { RunningWorker, WorkerSetup } from '../../worker/create.js'
import type { Server } from '../../temporal/index.js'
import { RefCounted } from './ref-counted.js'

/** How long a step may go on after a pause. A command that ends in time needs no second thoughts. */
const PAUSE_GRACE_MS = 2000

interface Lease {
  worker: RunningWorker
  graceMs?: number
}

/** The workers of one Hive or command: one for each queue in use, stopped when idle. */
export class WorkerPool {
  private readonly byQueue = new Map<string, RefCounted<Lease>>()

  constructor(private readonly parts: Omit<WorkerSetup, 'server' | 'queue'>) {}

  serves(queue: string): boolean {
    return this.byQueue.get(queue)?.inUse ?? false
  }

  /** Serves a queue while `work` lasts. Steps under way then finish, unless `work` has called `hurry`. */
  serve<Result>(
    { env = this.parts.env, ...place }: Pick<WorkerSetup, 'server' | 'queue' | 'model'> & { env?: Env },
    work: (hurry: () => void) => Promise<Result>,
  ): Promise<Result> {
    const { queue } = place
    if (!this.serves(queue)) {
      const open = async () => ({ worker: await this.start({ ...this.parts, ...place, env }) })
      this.byQueue.set(queue, new RefCounted<Lease>(open, stop))
    }
    const shared = this.byQueue.get(queue) as RefCounted<Lease>
    return shared.use((lease) =>
      untilBroken(
        lease.worker,
        work(() => (lease.graceMs = PAUSE_GRACE_MS)),
      ),
    )
  }

  /** Lets the workflows of a queue judge their signals while `work` lasts, and runs none of their steps. */
  async listen<Result>(server: Server, queue: string, work: () => Promise<Result>): Promise<Result> {
    const worker = await this.start({ ...this.parts, server, queue, toolbox: undefined })
    return untilBroken(worker, work()).finally(() => worker.drain())
  }

  /** Loads the worker's code now, so that a server which has to start can do so meanwhile. `start` reports a failure. */
  preload(): void {
    load().catch(() => undefined)
  }

  private async start(setup: WorkerSetup): Promise<RunningWorker> {
    return (await load()).createWorker(setup)
  }
}

// Loaded late: a client that only reads runs needs none of it.
const load = () => import('../../worker/create.js')

const untilBroken = <Result>(worker: RunningWorker, work: Promise<Result>): Promise<Result> =>
  Promise.race([work, worker.done.then(() => work)])

async function stop({ worker, graceMs }: Lease): Promise<void> {
  const timer =
    graceMs === undefined
      ? undefined
      : setTimeout(() => void worker.interrupt().catch(() => undefined), graceMs)
  await worker.drain().finally(() => clearTimeout(timer))
}
