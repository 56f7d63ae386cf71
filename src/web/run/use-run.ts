import { useEffect, useRef, useState } from 'preact/hooks'
import type { RunResult } from '../../client/index.js'
import { runPath } from '../lib/api.js'
import { createStore } from '../lib/store.js'
import { useEvents } from '../lib/use-events.js'
import { useResource } from '../lib/use-resource.js'
import { liveAfter, NOTHING_LIVE, withGaps, type Live } from './live.js'

/** A fast run is read again at most this often. */
const MIN_GAP_MS = 250
/** No event says that a run has lost its worker, or has got one. */
const POLL_MS = 5000

export type LiveStore = ReturnType<typeof createStore<Live>>

/** A run's result, kept up to date. `live` is a store, so that streamed text redraws only what shows it. */
export function useRun(runId: string) {
  const [changes, setChanges] = useState(0)
  const [live] = useState(() => createStore(NOTHING_LIVE))
  const resource = useResource<RunResult>(runPath(runId, '?toolCalls=false'), { version: changes })
  const { open = false, status } = resource.value ?? {}

  const timer = useRef<number | undefined>(undefined)
  function changed(): void {
    timer.current ??= window.setTimeout(() => {
      timer.current = undefined
      setChanges((count) => count + 1)
    }, MIN_GAP_MS)
  }
  useEvents(runId, open, {
    onOpen(isResumed) {
      live.set(isResumed ? withGaps(live.get()) : NOTHING_LIVE)
      changed()
    },
    onEvent(event) {
      live.set(liveAfter(live.get(), event))
      // The events that say what was open come once the stream has found its place, which may be after the last read.
      if (!('delta' in event)) changed()
    },
  })
  useEffect(() => {
    const poll = open ? setInterval(() => document.hidden || resource.reload(), POLL_MS) : undefined
    return () => clearInterval(poll)
  }, [open])

  return { resource, live, version: `${changes} ${status} ${open}` }
}
