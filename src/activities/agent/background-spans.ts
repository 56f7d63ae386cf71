/** Records the spans of a run in which a background process ran, and so may have changed files between calls. */
import { LRUCache } from 'lru-cache'
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { keyedLimit } from '../../adapters/keyed-limit.js'
import { idleListeners, runningIn } from '../../adapters/shell/background/registry.js'
import type { Snapshot } from '../../domain/rewind/timeline.js'
import type { Step } from '../step/context.js'

/** By workspace: the run whose span this process has opened. */
const openSpans = new Map<string, Step>()
/** The runs that were searched for a span that a killed worker left open. */
const searched = new LRUCache<string, true>({ max: 256 })
const oneAtATime = keyedLimit()

async function closeSpan({ store, uid }: Step, after: Snapshot): Promise<void> {
  const { background } = rewindRecords(store, uid)
  const spans = (await background.read()) ?? []
  // A rewind may have closed it.
  if (spans.some((span) => !span.after)) await background.write(spans.map((span) => ({ after, ...span })))
}

async function update(root: string, now: Snapshot, step: Step): Promise<boolean> {
  const isRunning = runningIn(root).length > 0
  const open = openSpans.get(root)
  if (open?.uid === step.uid && isRunning) return true
  // A held process outlives its run. The next run then takes the span over.
  if (open) await closeSpan(open, now)
  openSpans.delete(root)
  idleListeners.delete(root)
  if (!searched.has(step.uid)) await closeSpan(step, now)
  searched.set(step.uid, true)
  if (!isRunning) return open !== undefined

  const { background } = rewindRecords(step.store, step.uid)
  await background.write([...((await background.read()) ?? []), { before: now }])
  openSpans.set(root, step)
  return true
}

/** Whether a process runs, or a span is open. */
export async function hasBackground(root: string, { store, uid }: Step): Promise<boolean> {
  if (runningIn(root).length > 0 || openSpans.has(root)) return true
  if (searched.has(uid)) return false
  if ((await rewindRecords(store, uid).background.read())?.some(({ after }) => !after)) return true
  searched.set(uid, true)
  return false
}

/**
 * Call it with each snapshot of a call. Returns whether a span was or is now open. `snapshot` is used to close the
 * span when the last process ends.
 */
export const trackBackground = (
  root: string,
  now: Snapshot,
  step: Step,
  snapshot: () => Promise<Snapshot | undefined>,
): Promise<boolean> =>
  oneAtATime(root, async () => {
    const isTracked = await update(root, now, step)
    if (!openSpans.has(root)) return isTracked
    const close = async () => {
      const last = await snapshot()
      if (last) await update(root, last, step)
    }
    idleListeners.set(root, () => oneAtATime(root, close))
    // The process may have ended while the span was being stored.
    if (runningIn(root).length === 0) await close()
    return true
  })
