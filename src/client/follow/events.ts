import type { RunEvent } from '../../domain/run/events.js'
import { explained, type ClientContext } from '../context.js'
import { EventStream } from '../events/stream.js'
import { readRun } from '../runs/view.js'
import { RunAttachment } from '../workers/attachment.js'

export interface EventOptions {
  /** The `cursor` of the last event that the caller has had. */
  after?: string
  /** Ends the iteration. The run is left as it is. */
  signal?: AbortSignal
  /** @internal With no `after`, gives only what is open in place of the past. */
  fromNow?: boolean
  /** @internal Called once the run is found and the cursor is accepted. */
  onOpen?: () => void
}

/** A worker that this process keeps for the run stays up while its events are read, so a reply takes effect at once. */
export async function* readEvents(
  context: ClientContext,
  runId: string,
  { after, signal, fromNow, onOpen }: EventOptions,
): AsyncGenerator<RunEvent, void> {
  const { resource: server, release } = await context.connect()
  const done = new AbortController()
  let attachment: RunAttachment | undefined
  try {
    const stops = [signal, context.closing]
    const view = await readRun(server, runId)
    // In `serve` the reader is a remote client, which must not hold up a run's end or its move to a terminal.
    if (!context.service) attachment = await RunAttachment.hold(context, runId)
    const stream = await EventStream.open(
      context,
      server,
      view,
      after !== undefined ? { after } : fromNow ? 'now' : 'start',
    )
    for (const stop of stops) {
      if (stop?.aborted) stream.stop()
      stop?.addEventListener('abort', () => stream.stop(), { signal: done.signal })
    }
    onOpen?.()
    yield* stream
  } catch (error) {
    throw explained(error, server)
  } finally {
    done.abort()
    await attachment?.release()
    await release()
  }
}
