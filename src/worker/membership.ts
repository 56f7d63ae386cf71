/** A worker's place among those of a shared queue. */
import type { Membership, Step, Toolbox } from '../activities/step/context.js'
import { nameHost } from '../adapters/host-name.js'
import { identifyStore } from '../adapters/store/identity.js'
import { openStore } from '../adapters/store/store.js'
import { pollersOf } from '../temporal/pollers.js'
import { lacking } from './toolbox.js'
import { StepError } from '../domain/errors.js'
import { storeWords } from '../domain/run/hosts.js'
import type { WorkerSetup } from './create.js'

export async function join({ server, queue, env }: WorkerSetup, toolbox: Toolbox): Promise<Membership> {
  const host = await nameHost(env)
  return {
    host,
    store: await identifyStore(openStore(env)),
    lacks: (needs) => lacking(needs, toolbox),
    others: async () =>
      [...new Set((await pollersOf(server, queue)).map((poller) => poller.host))].filter(
        (each) => each !== host,
      ),
  }
}

/** A step done on another store would find nothing, and be done and paid for again. Another worker may take the retry. */
export function requireRunsStore({ membership, storeId }: Step): void {
  if (!membership || storeId === undefined || storeId === membership.store.id) return
  throw new StepError(
    'store',
    `The host ${membership.host} uses the store ${storeWords(membership.store)}, and the run's has the id ${storeId}. Give every worker the same WAGGLE_STORE.`,
    {},
  )
}
