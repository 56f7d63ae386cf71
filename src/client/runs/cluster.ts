/** What a client must know of runs that workers on other hosts serve. */
import { recordedHostName } from '../../adapters/host-name.js'
import type { Env } from '../../adapters/secrets.js'
import { readStoreId, storeLocation } from '../../adapters/store/identity.js'
import type { Store } from '../../adapters/store/store.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { hostNameSchema, isShared, queueNameSchema, describeStore } from '../../domain/run/hosts.js'
import type { Memo } from '../../domain/run/memo.js'
import { bytesOf, MAX_PAYLOAD_BYTES } from '../../domain/run/sizes.js'
import type { HiveConfig } from '../../worker/config.js'
import { pollersOf } from '../../temporal/pollers.js'
import type { Server } from '../../temporal/index.js'

/** Where a client sends its runs, when it serves none itself. */
export interface Cluster {
  queue: string
  host?: string
}

export const hostNeedsQueue = () =>
  new WaggleError(
    'A host is one of the workers of a queue. Name the queue with --task-queue (taskQueue in a script).',
  )

export function clusterOf({ taskQueue, host }: HiveConfig, env: Env): Cluster | undefined {
  const queue = taskQueue ?? (env.WAGGLE_TASK_QUEUE?.trim() || undefined)
  if (queue === undefined && host !== undefined) throw hostNeedsQueue()
  if (queue === undefined) return undefined
  return {
    queue: parseInput(queueNameSchema, queue, 'task queue'),
    host: parseInput(hostNameSchema.optional(), host, 'host'),
  }
}

/** Whether the run's paths mean this machine's files. Another host's path may name something else here. */
export const isHeldHere = async ({ host }: Pick<Memo, 'host'>, env: Env): Promise<boolean> =>
  host === undefined || host === (await recordedHostName(env))

export async function storeMismatch({ store: theirs }: Memo, store: Store): Promise<string | undefined> {
  if (!theirs || theirs.id === (await readStoreId(store))) return undefined
  return `The run's steps and usage are not shown: they are in the store ${describeStore(theirs)}, and this client uses ${storeLocation(store)}. Set WAGGLE_STORE as its workers do.`
}

/** A long input or signal, or an image, travels through the store. Workers with another store could never read it. */
export async function requireDeliverable(
  server: Server,
  store: Store,
  queue: string,
  payload: object,
  hasImages = false,
): Promise<void> {
  // The margin is for what is sent along with it.
  if (!isShared(queue) || (!hasImages && bytesOf(payload) < MAX_PAYLOAD_BYTES - 1000)) return
  const ours = await readStoreId(store)
  const pollers = await pollersOf(server, queue)
  if (pollers.length > 0 && pollers.every(({ storeId }) => storeId === ours)) return
  const [what, fix] = hasImages ? ['An image', 'leave it out'] : ['A text this long', 'shorten the text']
  throw new WaggleError(
    `${what} goes through the store, and the workers of ${queue} are not known to use ${storeLocation(store)}. Start one, set WAGGLE_STORE as they do, or ${fix}.`,
    { code: 'setup' },
  )
}
