import { z } from 'zod'
import { readAttachments } from '../../adapters/fs/image-file.js'
import { storeImages } from '../../adapters/store/images.js'
import { locate } from '../../adapters/workspace/allowed-paths.js'
import type { Attachments } from '../../domain/agent/input.js'
import { imageSchema, type Image } from '../../domain/agent/messages.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Step } from '../step/context.js'

/** The task's images. Paths come from a Temporal client other than Waggle's, and are read once, within the workspace. */
export async function attachedImages(
  { images: paths = [], attached, workspace }: Attachments & { workspace: WorkspaceRef },
  { store, uid, env }: Step,
): Promise<Image[] | undefined> {
  if (paths.length === 0) return attached
  return store.step(uid, ['attachments'], z.array(imageSchema)).once(async () => {
    const loaded = await readAttachments(paths, (path) => locate(path, { workspace, env }))
    return storeImages(store, uid, loaded)
  })
}
