/** A run's events. They are read with `fetch`, since `EventSource` cannot send the token's header. */
import { EventSourceParserStream } from 'eventsource-parser/stream'
import { useEffect, useRef } from 'preact/hooks'
import type { RunEvent } from '../../domain/run/events.js'
import { ApiError, request, runPath } from './api.js'
import { createStore } from './store.js'

const RETRY_MS = 1000
/** The server sends a heartbeat every 15 s, so a longer silence means a dead connection. */
const MAX_SILENCE_MS = 40_000

/** A browser has six connections to a host for all its tabs, so a hidden tab gives its own back. */
const isVisible = createStore(!document.hidden)
document.addEventListener('visibilitychange', () => isVisible.set(!document.hidden))

export interface Listener {
  /** Events that have no cursor may have been missed before this. Unless `isResumed`, so may any other. */
  onOpen: (isResumed: boolean) => void
  onEvent: (event: RunEvent) => void
}

async function* connect(runId: string, cursor: string | undefined, signal: AbortSignal, onOpen: () => void) {
  const dead = new AbortController()
  let timer: number | undefined
  function heard(): void {
    clearTimeout(timer)
    timer = window.setTimeout(() => dead.abort(), MAX_SILENCE_MS)
  }
  try {
    heard()
    const { body } = await request(runPath(runId, '/events?fromNow=true'), {
      headers: cursor === undefined ? {} : { 'Last-Event-ID': cursor },
      signal: AbortSignal.any([signal, dead.signal]),
    })
    onOpen()
    const reader = body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream({ onComment: heard }))
      .getReader()
    for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
      heard()
      if (next.value.event === 'error') return
      yield JSON.parse(next.value.data) as RunEvent
    }
  } finally {
    clearTimeout(timer)
    dead.abort()
  }
}

async function follow(runId: string, listener: { current: Listener }, signal: AbortSignal): Promise<void> {
  let cursor: string | undefined
  while (!signal.aborted) {
    try {
      const onOpen = () => listener.current.onOpen(cursor !== undefined)
      for await (const event of connect(runId, cursor, signal, onOpen)) {
        cursor = event.cursor ?? cursor
        listener.current.onEvent(event)
        if (event.type === 'end') return
      }
    } catch (error) {
      // The id now names another run, which does not know the cursor.
      if (error instanceof ApiError && error.code === 'invalid_input') cursor = undefined
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
  }
}

/**
 * Gives what is open, and then each event as it happens. A broken connection goes on after the last event.
 * A tab that was hidden starts from the present again, since it may have missed hours.
 */
export function useEvents(runId: string, isOpen: boolean, listener: Listener): void {
  const latest = useRef(listener)
  latest.current = listener
  const isWanted = isVisible.use() && isOpen
  useEffect(() => {
    const unmounted = new AbortController()
    if (isWanted) void follow(runId, latest, unmounted.signal)
    return () => unmounted.abort()
  }, [runId, isWanted])
}
