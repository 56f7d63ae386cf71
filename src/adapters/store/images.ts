/** The bytes of a run's images. Transcripts, history and the memo hold only their hashes. */
import { z } from 'zod'
import { imageSchema, type Image } from '../../domain/agent/messages.js'
import type { LoadedImage } from '../fs/image-file.js'
import type { Store } from './store.js'

const storedSchema = z.object({
  base64: z.string(),
  /** By model: why it is left out, since a request was accepted only without it. Storing it again clears this. */
  omittedFor: z.record(z.string(), imageSchema.shape.omitted).optional(),
})

export const storedImage = (store: Store, uid: string, { hash }: Image) =>
  store.entry(`runs/${uid}/images/${hash}`, storedSchema)

export async function storeImages(store: Store, uid: string, loaded: LoadedImage[]): Promise<Image[]> {
  await Promise.all(loaded.map(({ image, base64 }) => storedImage(store, uid, image).write({ base64 })))
  return loaded.map(({ image }) => image)
}

/** Gives a run its own copies, so that pruning the earlier run does not affect it. */
export async function copyImages(store: Store, from: string, to: string, images: Image[]): Promise<void> {
  for (const image of images) {
    const stored = await storedImage(store, from, image).read()
    // An image that the new run has already was attached again.
    if (stored) await storedImage(store, to, image).create(stored)
  }
}
