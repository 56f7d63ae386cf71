import { EventEmitter } from 'node:events'
import type { LiveEvent } from '../../domain/run/events.js'
import type { MemoChange } from '../../domain/run/unattended.js'

const FIRST_DELAY_MS = 20
const MAX_DELAY_MS = 1000

/**
 * `remote`: another process may change the run, so the server is asked at least each second.
 * `local`: a worker here reports each change, so many polls together make about five requests a second.
 * `background`: no call waits. Polls start slow, make at most 50 requests a second, and keep no process alive.
 */
type Pace = 'remote' | 'local' | 'background'

interface PollOptions {
  pace?: Pace
  firstDelayMs?: number
  signal?: AbortSignal
}

const DELAY_MS_PER_POLL: Record<Pace, number> = { remote: 0, local: 200, background: 20 }

/** Carries events from this process's workers to its clients, with no request to the server. */
export class RunEventBus {
  private readonly emitter = new EventEmitter().setMaxListeners(0)
  private readonly polls: Record<Pace, number> = { remote: 0, local: 0, background: 0 }

  readonly emit = (uid: string, event: LiveEvent): void => void this.emitter.emit(`event ${uid}`, event)

  /** Only a worker gives `change`, and only for a top-level run. */
  changed(runId: string, change?: MemoChange): void {
    this.emitter.emit(`changed ${runId}`)
    if (change) this.emitter.emit('change', runId, change)
  }

  /** Listens to each change that a worker here makes to any run. Gives the function that stops listening. */
  listenToChanges(listener: (runId: string, change: MemoChange) => void): () => void {
    this.emitter.on('change', listener)
    return () => void this.emitter.off('change', listener)
  }

  /** Gives the function that stops listening. */
  listen(uid: string, listener: (event: LiveEvent) => void): () => void {
    this.emitter.on(`event ${uid}`, listener)
    return () => void this.emitter.off(`event ${uid}`, listener)
  }

  /** Polls with backoff until `poll` gives a value. A change to the run resets the delay. */
  async pollUntil<Value>(
    runId: string,
    poll: () => Promise<Value | undefined>,
    { pace = 'remote', firstDelayMs = FIRST_DELAY_MS, signal }: PollOptions = {},
  ): Promise<Value> {
    let delayMs = pace === 'background' ? MAX_DELAY_MS : firstDelayMs
    let wake: (() => void) | undefined
    const onChange = () => {
      delayMs = FIRST_DELAY_MS
      wake?.()
    }
    this.emitter.on(`changed ${runId}`, onChange)
    signal?.addEventListener('abort', onChange)
    this.polls[pace]++
    try {
      for (;;) {
        signal?.throwIfAborted()
        const value = await poll()
        if (value !== undefined) return value
        const sleepMs = delayMs
        delayMs *= pace === 'background' ? 4 : 1.5
        if (delayMs > MAX_DELAY_MS)
          delayMs = Math.max(MAX_DELAY_MS, this.polls[pace] * DELAY_MS_PER_POLL[pace])
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, sleepMs)
          if (pace === 'background') timer.unref()
          wake = () => {
            clearTimeout(timer)
            resolve()
          }
        })
      }
    } finally {
      this.polls[pace]--
      this.emitter.off(`changed ${runId}`, onChange)
      signal?.removeEventListener('abort', onChange)
    }
  }
}
