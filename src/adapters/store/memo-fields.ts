/** The whole values of the fields that a memo has only excerpts of. */
import { z } from 'zod'
import { payloadsFolder } from './payloads.js'
import type { Store } from './store.js'

// A hash becomes a path, and any Temporal client can write a memo.
const excerptsSchema = z.record(z.string(), z.string().regex(/^\w+$/))

export const wholeField = (store: Store, workflowId: string, hash: string) =>
  store.entry(`${payloadsFolder(workflowId)}/memo-${hash}`, z.unknown())

/** Puts whole values in place of excerpts. `excerpts` is left with the fields that the store could not give. */
export async function withWholeFields(
  store: Store,
  workflowId: string,
  memo: { excerpts?: unknown } = {},
): Promise<Record<string, unknown>> {
  const restored: Record<string, unknown> = { ...memo, excerpts: undefined }
  const missing: Record<string, string> = {}
  const reads = Object.entries(excerptsSchema.safeParse(memo.excerpts).data ?? {}).map(
    async ([name, hash]) => {
      // A run whose store is damaged or elsewhere must still show how it stands.
      const value = await wholeField(store, workflowId, hash)
        .read()
        .catch(() => undefined)
      if (value === undefined) missing[name] = hash
      else restored[name] = value
    },
  )
  await Promise.all(reads)
  return Object.keys(missing).length > 0 ? { ...restored, excerpts: missing } : restored
}
