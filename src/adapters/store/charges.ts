/** What a run with a cap has spent. Charges never change, so a check lists one folder and reads only the new ones. */
import { randomUUID } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { spendOf, spendSchema, totalSpend, type Spend } from '../../domain/run/budget.js'
import { runData } from './run-data.js'
import type { Store } from './store.js'

/** The name of the charge that sums all calls made before the run had a cap. */
const OPENING_BALANCE = 'opening'

const cache = new LRUCache<string, Map<string, Spend>>({ max: 256, ttl: 15 * 60_000, updateAgeOnGet: true })

export function charges(store: Store, uid: string) {
  const folder = `runs/${uid}/charges`
  const charge = (name: string) => store.entry(`${folder}/${name}`, spendSchema)
  const agentsSpend = async () =>
    totalSpend((await runData(store, uid).agents()).map(({ usage }) => spendOf(usage)))

  return {
    /** A charge that cannot be stored stays in memory. Storing its reply fails too, and reports the error. */
    add: (spend: Spend): Promise<unknown> =>
      charge(randomUUID())
        .keep(spend)
        .catch(() => undefined),

    async total(): Promise<Spend> {
      const location = store.blobs.locate(folder)
      const known = cache.get(location) ?? new Map<string, Spend>()
      cache.set(location, known)
      if (!known.has(OPENING_BALANCE))
        known.set(OPENING_BALANCE, await charge(OPENING_BALANCE).once(agentsSpend))
      for (const name of await store.blobs.list(folder))
        if (!known.has(name)) known.set(name, await charge(name).require())
      return totalSpend([...known.values()])
    },
  }
}
