/** Tells an image by its content, and refuses one that providers would. */
import { readFile, stat } from 'node:fs/promises'
import { imageDimensionsFromData } from 'image-dimensions'
import {
  bytesOfImages,
  MAX_IMAGE_BYTES,
  MAX_IMAGE_SIDE,
  MAX_REQUEST_IMAGE_BYTES,
} from '../../domain/agent/images.js'
import { imageSchema, type Image } from '../../domain/agent/messages.js'
import { codeOf, messageOf, WaggleError } from '../../domain/errors.js'
import { oneLine } from '../../domain/text.js'
import { hashOf } from '../hash.js'

export interface LoadedImage {
  image: Image
  base64: string
}

const megabytes = (bytes: number): string => `${Math.ceil(bytes / 10_000) / 100} MB`

const tooLarge = (bytes: number) =>
  new WaggleError(
    `It has ${megabytes(bytes)}, and an image may have ${megabytes(MAX_IMAGE_BYTES)}. Scale it down, crop it, or save it as a JPEG.`,
  )

/** Undefined if the bytes are no image. Throws for one that cannot be sent. */
export function asImage(bytes: Buffer, name: string): LoadedImage | undefined {
  // A text may start with "GIF89a", and has no NUL.
  const found = bytes.includes(0) ? imageDimensionsFromData(bytes) : undefined
  if (!found) return undefined
  const { type, width, height } = found
  const { data: mediaType } = imageSchema.shape.mediaType.safeParse(`image/${type}`)
  if (!mediaType)
    throw new WaggleError(`It is in the ${type.toUpperCase()} format. Convert it to PNG, JPEG, GIF or WebP.`)
  if (bytes.length > MAX_IMAGE_BYTES) throw tooLarge(bytes.length)
  if (Math.max(width, height) > MAX_IMAGE_SIDE)
    throw new WaggleError(
      `It has ${width}×${height} pixels, and a side may have ${MAX_IMAGE_SIDE}. Crop it, or scale it down.`,
    )
  if (width * height === 0 || (type === 'png' && bytes.lastIndexOf('IEND') < 0))
    throw new WaggleError('It is an image that is damaged or cut short. Save it again.')
  const base64 = bytes.toString('base64')
  return {
    image: { hash: hashOf(base64), name: oneLine(name, 100), mediaType, width, height, bytes: bytes.length },
    base64,
  }
}

async function readAttachment(file: string, name: string): Promise<LoadedImage> {
  const stats = await stat(file)
  if (!stats.isFile()) throw new WaggleError('It is not a file. Name the image itself.')
  if (stats.size > MAX_IMAGE_BYTES) throw tooLarge(stats.size)
  const loaded = asImage(await readFile(file), name)
  if (loaded) return loaded
  throw new WaggleError('It is not a PNG, JPEG, GIF or WebP image. Convert it, or name the file in the task.')
}

/** Reads the images of a task. `locate` gives a path's file, and throws for one that is off limits. */
export async function readAttachments(
  paths: string[],
  locate: (path: string) => string | Promise<string> = (path) => path,
): Promise<LoadedImage[]> {
  const loaded: LoadedImage[] = []
  for (const path of paths) {
    try {
      loaded.push(await readAttachment(await locate(path), path.split('/').at(-1) ?? path))
    } catch (error) {
      const cause = codeOf(error) === 'ENOENT' ? 'There is no such file. Check its path.' : messageOf(error)
      throw new WaggleError(`The image ${oneLine(path, 300)} cannot be attached. ${cause}`)
    }
  }
  const bytes = bytesOfImages(loaded.map(({ image }) => image))
  if (bytes <= MAX_REQUEST_IMAGE_BYTES) return loaded
  throw new WaggleError(
    `The images have ${megabytes(bytes)}, and those of one task may have ${megabytes(MAX_REQUEST_IMAGE_BYTES)}. Attach fewer or smaller ones.`,
  )
}
