import { subscribe } from '../../adapters/ipc/event-socket.js'
import type { LiveEvent } from '../../domain/run/events.js'
import type { ClientContext } from '../context.js'

/** Listens to whichever worker on this machine serves the run, now or later. Gives the function that stops. */
export function listenToWorkers(
  { env, bus, workers }: ClientContext,
  { runId, queue, uid }: { runId: string; queue: string; uid: string },
  listener: (event: LiveEvent) => void,
): () => void {
  // This process's worker reports on the bus, and would be heard twice.
  const isMuted = () => workers.serves(queue)
  const stops = [
    bus.listen(uid, listener),
    subscribe(env, { queue, uid, isMuted }, (message) =>
      'step' in message ? listener(message) : bus.changed(runId),
    ),
  ]
  return () => stops.forEach((stop) => stop())
}
