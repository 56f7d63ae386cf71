/** A worker's identity on a shared queue: its host and its store. */
import type { Membership, Step, Toolbox } from '../activities/step/context.js'
import { nameHost } from '../adapters/host-name.js'
import { identifyStore } from '../adapters/store/identity.js'
import { openStore } from '../adapters/store/store.js'
import { pollersOf } from '../temporal/pollers.js'
import { lacking } from './toolbox.js'
import { StepError } from '../domain/errors.js'
import { describeStore } from '../domain/run/hosts.js'
import type { WorkerSetup } from './create.js'

export async function joinQueue({ server, queue, env }: WorkerSetup, toolbox: Toolbox): Promise<Membership> {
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

/** On another store, a step would miss its stored result and be paid for twice. The retry may reach another worker. */
export function requireSameStore({ membership, storeId }: Step): void {
  if (!membership || storeId === undefined || storeId === membership.store.id) return
  throw new StepError(
    'store',
    `The host ${membership.host} uses the store ${describeStore(membership.store)}, but the run uses the store with id ${storeId}. Give every worker the same WAGGLE_STORE.`,
    {},
  )
}
