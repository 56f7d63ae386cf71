import { readFileSync, statSync } from 'node:fs'
import { lstat, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { isDraft } from '../fs/temp-files.js'
import { createAtomically, listIfPresent, unlessMissing, writeAtomically } from '../fs/atomic.js'

export interface Extent {
  bytes: number
  /** In milliseconds since 1970, and 0 where nothing is stored. */
  changedAt: number
}

/** Keyed text that is durable once a write resolves. Keys are paths with `/`. */
export interface Blobs {
  get(key: string): Promise<string | undefined>
  put(key: string, value: string): Promise<void>
  /** False, with nothing changed, where the key is taken. */
  create(key: string, value: string): Promise<boolean>
  /** The names directly under a folder. */
  list(folder: string): Promise<string[]>
  /** Removes a key, or a folder with all that it holds. */
  remove(key: string): Promise<void>
  /** Of a key, or a folder with all that it holds. */
  measure(key: string): Promise<Extent>
  /** Where a person finds the key. */
  locate(key: string): string
}

async function extentOf(path: string): Promise<Extent> {
  const stats = await unlessMissing(lstat(path))
  if (!stats?.isDirectory()) return { bytes: stats?.size ?? 0, changedAt: stats?.mtimeMs ?? 0 }
  const names = await listIfPresent(path)
  const parts = await Promise.all(names.map((name) => extentOf(join(path, name))))
  // A value is always written under a new name, which marks its folder.
  return { bytes: parts.reduce((sum, { bytes }) => sum + bytes, 0), changedAt: stats.mtimeMs }
}

/** A turn reads several small values, and looks for as many that are not there. Threads and errors would be most of its cost. */
const readAtOnce = (path: string): string | undefined =>
  statSync(path, { throwIfNoEntry: false }) && readFileSync(path, 'utf8')

export function folderBlobs(root: string): Blobs {
  const locate = (key: string) => join(root, key)
  return {
    locate,
    get: (key) => unlessMissing(Promise.resolve(locate(key)).then(readAtOnce)),
    put: (key, value) => writeAtomically(locate(key), value),
    create: (key, value) => createAtomically(locate(key), value),
    list: async (folder) => (await listIfPresent(locate(folder))).filter((name) => !isDraft(name)),
    remove: (key) => rm(locate(key), { recursive: true, force: true }),
    measure: (key) => extentOf(locate(key)),
  }
}
