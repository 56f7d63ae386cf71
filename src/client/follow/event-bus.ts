import { EventEmitter } from 'node:events'
import type { RunEvent } from '../../domain/run/events.js'

const FIRST_WAIT_MS = 20
const MAX_WAIT_MS = 1000
/** However many runs this process serves, the server is asked about five a second: their changes need no asking. */
const WAIT_MS_PER_WATCHER = 200

/** What the workers of this process tell its clients, without a trip to the server. */
export class RunEventBus {
  private readonly bus = new EventEmitter().setMaxListeners(0)
  private watchers = 0

  readonly emit = (uid: string, event: RunEvent): void => void this.bus.emit(`event ${uid}`, event)

  readonly changed = (runId: string): void => void this.bus.emit(`changed ${runId}`)

  /** Gives the function that stops listening. */
  listen(uid: string, listener: (event: RunEvent) => void): () => void {
    this.bus.on(`event ${uid}`, listener)
    return () => void this.bus.off(`event ${uid}`, listener)
  }

  /** Looks until `look` gives a value: soon after word of a change, and ever less often with none. */
  async until<Value>(
    runId: string,
    look: () => Promise<Value | undefined>,
    { isServedHere = false } = {},
  ): Promise<Value> {
    let waitMs = FIRST_WAIT_MS
    let wake: (() => void) | undefined
    const onChange = () => {
      waitMs = FIRST_WAIT_MS
      wake?.()
    }
    this.bus.on(`changed ${runId}`, onChange)
    this.watchers++
    try {
      for (;;) {
        const value = await look()
        if (value !== undefined) return value
        const wait = waitMs
        waitMs *= 1.5
        if (waitMs > MAX_WAIT_MS)
          waitMs = Math.max(MAX_WAIT_MS, isServedHere ? this.watchers * WAIT_MS_PER_WATCHER : 0)
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, wait)
          wake = () => {
            clearTimeout(timer)
            resolve()
          }
        })
      }
    } finally {
      this.watchers--
      this.bus.off(`changed ${runId}`, onChange)
    }
  }
}
