import { streamSSE } from 'hono/streaming'
import { z } from 'zod'
import type { RunHandle } from '../../../client/index.js'
import { problemOf } from '../errors.js'
import { defineRoute } from '../route.js'

/** Keeps a proxy from closing a quiet stream, and lets a client tell one that has died. */
const HEARTBEAT_MS = 15_000

/** Throws what should be the response's status, such as an unknown run or a wrong cursor. */
async function openEvents(run: RunHandle, options: Parameters<RunHandle['events']>[0]) {
  let onOpen = (): void => undefined
  const opened = new Promise<void>((resolve) => (onOpen = resolve))
  const events = run.events({ ...options, onOpen })
  const first = events.next()
  await Promise.race([opened, first])
  return { events, first }
}

export const eventsRoute = defineRoute({
  method: 'get',
  path: '/runs/:id/events',
  summary: 'The run’s past, then each event as it happens, until it ends. An event’s `id` is its cursor',
  query: z.object({
    fromNow: z.stringbool().optional().describe('True gives only what is open in place of the past'),
  }),
  returns: 'events',
  async handle({ run, query, http }) {
    const after = http.req.header('last-event-id') || undefined
    const { events, first } = await openEvents(run, { ...query, after, signal: http.req.raw.signal })
    // Events are read only as fast as the client takes them, and never from the worker's own loop.
    return streamSSE(http, async (stream) => {
      const heartbeat = () => void stream.write(':\n\n')
      const timer = setInterval(heartbeat, HEARTBEAT_MS)
      heartbeat()
      try {
        for (let next = await first; !next.done && !stream.aborted; next = await events.next())
          await stream.writeSSE({ id: next.value.cursor, data: JSON.stringify(next.value) })
      } catch (error) {
        await stream.writeSSE({ event: 'error', data: JSON.stringify(problemOf(error)) })
      } finally {
        clearInterval(timer)
        await events.return()
      }
    })
  },
})
