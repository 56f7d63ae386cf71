/** The workers of a shared queue, as the server lists them. Each names its host and store in its identity. */
import { hostname } from 'node:os'
import type { Server } from './index.js'

export interface Poller {
  host: string
  storeId: string
}

// A poll lasts a minute, and the server lists a poller for five.
const POLLER_EXPIRY_MS = 70_000

export const identityOf = ({ host, storeId }: Poller): string =>
  `${process.pid}@${hostname()} host=${host} store=${storeId}`

/** The workers that polled the queue recently. A killed worker stays in this list for about a minute. */
export async function pollersOf({ client, namespace }: Server, queue: string): Promise<Poller[]> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace,
    taskQueue: { name: queue },
  })
  return pollers.flatMap(({ identity, lastAccessTime }) => {
    const [, host, storeId] = / host=(\S+) store=(\S+)$/.exec(identity ?? '') ?? []
    const isRecent = Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLLER_EXPIRY_MS
    return host && storeId && isRecent ? [{ host, storeId }] : []
  })
}
