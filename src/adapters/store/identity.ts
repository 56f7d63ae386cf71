/** A store is identified by an id kept inside it, since two stores can share a path and one can have two addresses. */
import { randomBytes } from 'node:crypto'
import { z } from 'zod'
import type { StoreRef } from '../../domain/run/hosts.js'
import type { Store } from './store.js'

const idEntry = (store: Store) => store.entry('id', z.string())

export const storeLocation = (store: Store): string => store.blobs.locate('').replace(/\/$/, '')

export const readStoreId = (store: Store): Promise<string | undefined> => idEntry(store).read()

/** Always attempts a write, so that a read-only store fails here. */
export async function identifyStore(store: Store): Promise<StoreRef> {
  await idEntry(store).create(randomBytes(4).toString('hex'))
  return { id: await idEntry(store).require(), location: storeLocation(store) }
}
