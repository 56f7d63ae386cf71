/**
 * Records which server has each run. One store may serve several servers, so a run that a server does not know is
 * over only if it was started there.
 */
import { z } from 'zod'
import type { Store } from '../adapters/store/store.js'
import type { Server } from './index.js'

const originSchema = z.object({
  uid: z.string(),
  runId: z.string(),
  /** Unlike an address or a name, the id differs for each server and each new database. */
  namespaceId: z.string().optional(),
  workspace: z.string().optional(),
  queue: z.string().optional(),
  /** When the run was last known to be live. */
  at: z.iso.datetime(),
  /** Its removal has begun, so the next `prune` finishes it. */
  isCondemned: z.boolean().optional(),
})
export type Origin = z.infer<typeof originSchema>

export const ORIGINS = 'origins'
export const originEntry = (store: Store, uid: string) => store.entry(`${ORIGINS}/${uid}`, originSchema)

/** Undefined if the server cannot be asked. */
export const namespaceIdOf = ({ client, namespace }: Server): Promise<string | undefined> =>
  client.workflowService.describeNamespace({ namespace }).then(
    ({ namespaceInfo }) => namespaceInfo?.id || undefined,
    () => undefined,
  )

/** Call it only once the run is on the server. */
export async function recordOrigin(
  server: Server,
  store: Store,
  run: Pick<Origin, 'uid' | 'runId' | 'workspace' | 'queue'>,
): Promise<void> {
  const origin = { ...run, namespaceId: await namespaceIdOf(server), at: new Date().toISOString() }
  await originEntry(store, run.uid).write(origin)
}
