/** Whether a run's stored data is this process's to use. A uid is only a claim, so the run's recorded origin decides. */
import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import type { Ceiling } from '../../adapters/ceiling.js'
import type { Store } from '../../adapters/store/store.js'
import { originEntry, type Origin } from '../../temporal/origins.js'

const admitted = new WeakMap<Ceiling, LRUCache<string, true>>()

/** True also for a run that no worker has opened. `isOurs` admits one whose folder is not under the roots. */
export async function admitsRun(
  ceiling: Ceiling,
  store: Store,
  uid: string,
  isOurs?: (origin: Origin) => boolean,
): Promise<boolean> {
  const known = admitted.get(ceiling) ?? new LRUCache<string, true>({ max: 5000 })
  admitted.set(ceiling, known)
  if (known.has(uid)) return true
  if (!z.uuid().safeParse(uid).success) return false
  const origin = await originEntry(store, uid).read()
  if (origin?.workspace === undefined) return true
  if (!ceiling.admits(origin.workspace)) return isOurs?.(origin) ?? false
  known.set(uid, true)
  return true
}
