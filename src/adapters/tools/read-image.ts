/** The part of `__read__` that shows an image. */
import { stat } from 'node:fs/promises'
import { basename } from 'node:path'
import { describeImage } from '../../domain/agent/images.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { asImage } from '../fs/image-file.js'
import { readRealFile } from '../fs/real-path.js'
import { storeImages } from '../store/images.js'
import { locate } from '../workspace/allowed-paths.js'
import { scopeOf } from './file-tool.js'
import type { ToolContext } from './tool.js'

/** Far above an image's limit, so that a large image is refused as one and not as a binary file. */
const MAX_READ_BYTES = 20 * 2 ** 20

/** Undefined for anything but an image, which reading it as text then reports on. */
export async function readImage(path: string, context: ToolContext): Promise<ToolResult | undefined> {
  const file = await locate(path, scopeOf(context)).catch(() => undefined)
  const stats = file === undefined ? undefined : await stat(file).catch(() => undefined)
  if (file === undefined || !stats?.isFile() || stats.size > MAX_READ_BYTES) return undefined
  const loaded = asImage(await readRealFile(file), basename(file))
  if (!loaded) return undefined
  const images = await storeImages(context.store, context.uid, [loaded])
  return { text: `The file is an image: ${describeImage(loaded.image)}.`, isError: false, images }
}
