/** The steps that this process is running, so that a cancel need not wait for their next heartbeat. */
import { setTimeout as sleep } from 'node:timers/promises'

export interface Work {
  result: Promise<unknown>
  stop: AbortController
}

/** A custom tool may ignore its signal. */
const MAX_STOP_MS = 3000

const runUids = new Map<Work, string>()

export function trackStep(uid: string, work: Work): void {
  runUids.set(work, uid)
  const forget = () => runUids.delete(work)
  work.result.then(forget, forget)
}

/** Stops the steps of a run that has closed, and waits until they have stored what they did. */
export const stopStepsOf = (uid: string): Promise<void> => stopOwnedBy(runUids, uid)

async function stopOwnedBy<Owner>(owners: Map<Work, Owner>, wanted: Owner): Promise<void> {
  const steps = [...owners].flatMap(([work, owner]) => (owner === wanted ? [work] : []))
  for (const { stop } of steps) stop.abort()
  const ended = Promise.allSettled(steps.map(({ result }) => result))
  await Promise.race([ended, sleep(MAX_STOP_MS, undefined, { ref: false })])
}

const warmUpWorkers = new Map<Work, object>()

/** Starts work that only saves a later step time. Nobody waits for it, and its failure is ignored. */
export function startWarmUp(worker: object, warmUp: (signal: AbortSignal) => Promise<void>): void {
  const stop = new AbortController()
  const work: Work = {
    stop,
    result: warmUp(stop.signal)
      .catch(() => undefined)
      .finally(() => warmUpWorkers.delete(work)),
  }
  warmUpWorkers.set(work, worker)
}

export const stopWarmUpsOfWorker = (worker: object): Promise<void> => stopOwnedBy(warmUpWorkers, worker)
