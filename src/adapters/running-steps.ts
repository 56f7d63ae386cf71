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

/** A warm-up may block the thread, so it waits until the model's request has been sent. */
const REQUEST_SENT_MS = 200

/** While a model thinks, starts work that only saves a later step time. It may outlast the reply, and its failure is ignored. */
export function warmUpDuring<Reply>(
  thinking: Promise<Reply>,
  worker: object,
  warmUp: (signal: AbortSignal) => Promise<void>,
): Promise<Reply> {
  const timer = setTimeout(() => {
    const stop = new AbortController()
    const work: Work = {
      stop,
      result: warmUp(stop.signal)
        .catch(() => undefined)
        .finally(() => warmUpWorkers.delete(work)),
    }
    warmUpWorkers.set(work, worker)
  }, REQUEST_SENT_MS)
  return thinking.finally(() => clearTimeout(timer))
}

export const stopWarmUpsOfWorker = (worker: object): Promise<void> => stopOwnedBy(warmUpWorkers, worker)
