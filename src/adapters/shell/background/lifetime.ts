import { setTimeout as sleep } from 'node:timers/promises'
import type { BackgroundProcess } from './process.js'
import { processes, stopAll } from './registry.js'

const POLL_MS = 1000

/** How long an agent's processes may live. */
export interface Lifetime {
  /** Stands for the worker that serves the agent. */
  worker: object
  /** Whether the agent's workflow is still open, and belongs to this run. */
  isOpen: (uid: string) => Promise<boolean>
}

const workers = new WeakMap<BackgroundProcess, object>()

/** A workflow that is cancelled or terminated runs no more steps, so the worker asks the server about it. */
export async function stopWithAgent(started: BackgroundProcess, { worker, isOpen }: Lifetime): Promise<void> {
  workers.set(started, worker)
  do await sleep(POLL_MS, undefined, { ref: false })
  while (started.isRunning && (await isOpen(started.record.uid)))
  await started.stop('agent')
}

export const stopProcessesOfWorker = (worker: object): Promise<void> =>
  stopAll(
    [...processes].filter((each) => workers.get(each) === worker),
    'worker',
  )
