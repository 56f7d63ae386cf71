/** Keeps large payloads in the store, so that nothing a run holds comes near Temporal's limits. */
import { isUtf8 } from 'node:buffer'
import {
  ExternalStorage,
  StorageDriverClaim,
  type DataConverter,
  type Payload,
  type StorageDriver,
} from '@temporalio/common'
import { z } from 'zod'
import { keepPayload, readPayload, type StoredPayload } from '../adapters/store/payloads.js'
import type { Store } from '../adapters/store/store.js'
import { KEEP_INLINE } from '../domain/run/root.js'
import { MAX_PAYLOAD_BYTES } from '../domain/run/sizes.js'
import { startedEvent } from './history.js'
import type { Server } from './index.js'

const mapValues = <From, To>(record: Record<string, From>, change: (value: From) => To) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]))

const inBase64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64')
const textOf = (payload?: Payload): string => Buffer.from(payload?.data ?? []).toString()

/** JSON stays readable in the store. Other bytes, such as a codec's, would not survive as text. */
function toStored({ metadata, data }: Payload): StoredPayload {
  const bytes = Buffer.from(data ?? [])
  const encoding = isUtf8(bytes) ? undefined : 'base64'
  return { metadata: mapValues(metadata ?? {}, inBase64), data: bytes.toString(encoding), encoding }
}

const fromStored = ({ metadata, data, encoding }: StoredPayload): Payload => ({
  metadata: mapValues(metadata, (value) => Buffer.from(value, 'base64')),
  data: Buffer.from(data, encoding),
})

export function dataConverterFor(store: Store): DataConverter {
  const driver: StorageDriver = {
    // In recorded histories, so it never changes.
    name: 'waggle',
    type: 'waggle.store',
    store: ({ target, limiter }, payloads) =>
      Promise.all(
        payloads.map(async (payload) => {
          const key = await limiter.permit(payload, () =>
            keepPayload(store, target?.id ?? '', toStored(payload)),
          )
          return new StorageDriverClaim({ key })
        }),
      ),
    retrieve: ({ limiter }, claims) =>
      Promise.all(
        claims.map(async (claim) =>
          fromStored(await limiter.permit(claim, () => readPayload(store, claim.claimData.key))),
        ),
      ),
  }
  return {
    externalStorage: new ExternalStorage({
      drivers: [driver],
      driverSelector: (_, { metadata }) => (metadata?.[KEEP_INLINE] ? null : driver),
      payloadSizeThreshold: MAX_PAYLOAD_BYTES,
    }),
  }
}

const referenceSchema = z.object({ claimData: z.object({ key: z.string() }) })

/** The value of a payload in a raw history, which the client's own converter has not seen. */
export async function decodePayload(store: Store, payload: Payload | undefined): Promise<unknown> {
  const key =
    payload?.externalPayloads?.length && referenceSchema.parse(JSON.parse(textOf(payload))).claimData.key
  const json = textOf(key ? fromStored(await readPayload(store, key)) : payload)
  return json === '' ? undefined : JSON.parse(json)
}

/** The input of a workflow's latest execution. */
export async function inputOf(server: Server, store: Store, workflowId: string): Promise<unknown> {
  return decodePayload(store, (await startedEvent(server, workflowId))?.input?.payloads?.[0])
}
