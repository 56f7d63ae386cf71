/** Gives a run's events to an `onEvent` callback. With no callback, no history is read. */
import { messageOf } from '../../domain/errors.js'
import type { RunEvent } from '../../domain/run/events.js'
import type { Server } from '../../temporal/index.js'
import type { ClientContext } from '../context.js'
import { EventStream, stamped, type StreamStart } from '../events/stream.js'
import type { RunView } from '../runs/view.js'
import type { Follower } from './follower.js'

export interface EventFeed {
  /** Emits a notice that is not in the history. */
  notice(message: string): void
  /** Resolves once the callback has had all that has happened so far. */
  catchUp(): Promise<void>
  stop(): void
}

const NO_FEED: EventFeed = {
  notice: () => undefined,
  catchUp: () => Promise.resolve(),
  stop: () => undefined,
}

export async function openFeed(
  context: ClientContext,
  server: Server,
  view: RunView,
  from: StreamStart,
  onEvent: Follower['onEvent'],
): Promise<EventFeed> {
  if (!onEvent) return NO_FEED
  const { runId } = view
  const log = (what: string) => (error: unknown) =>
    context.logger.warn({ runId, error: messageOf(error) }, what)
  const deliver = (event: RunEvent) => {
    try {
      onEvent(event)
    } catch (error) {
      log('onEvent threw')(error)
    }
  }
  const stream = await EventStream.open(context, server, view, from)
  const forward = async () => {
    for await (const event of stream) deliver(event)
  }
  // The run goes on without its events. If the server is gone, the wait reports that.
  forward().catch(log('The events of the run cannot be read'))
  await stream.catchUp()
  return {
    notice: (message) => deliver(stamped(runId, { type: 'notice', message })),
    catchUp: () => stream.catchUp(),
    stop: () => stream.stop(),
  }
}
