/** Inputs, results and signals that are too large for history. */
import { z } from 'zod'
import { hashOf } from '../hash.js'
import type { Store } from './store.js'

const payloadSchema = z.object({
  metadata: z.record(z.string(), z.base64()),
  data: z.string(),
  /** Of `data`. With none, it is UTF-8 text. */
  encoding: z.literal('base64').optional(),
})
export type StoredPayload = z.infer<typeof payloadSchema>

/** Temporal knows a run by its id, not its uid. A child's id starts with its run's. */
export const payloadsFolder = (workflowId: string): string =>
  `payloads/${hashOf(workflowId.split('/')[0] ?? '')}`

/** Gives the key. It hashes the content, so a retry or a replay stores nothing new. */
export async function keepPayload(store: Store, workflowId: string, payload: StoredPayload): Promise<string> {
  const key = `${payloadsFolder(workflowId)}/${hashOf(JSON.stringify(payload))}`
  await store.entry(key, payloadSchema).create(payload)
  return key
}

// A key becomes a path, and any client can put one in a signal.
const keySchema = z.string().regex(/^payloads\/\w+\/\w+$/)

export const readPayload = (store: Store, key: unknown): Promise<StoredPayload> =>
  store.entry(keySchema.parse(key), payloadSchema).require()
