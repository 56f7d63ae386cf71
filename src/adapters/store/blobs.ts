import { readdirSync, readFileSync, statSync } from 'node:fs'
import { lstat, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { isTempFile } from '../fs/temp-files.js'
import { createAtomically, listIfPresent, unlessMissing, writeAtomically } from '../fs/atomic.js'

export interface BlobStats {
  bytes: number
  /** In milliseconds since 1970, and 0 where nothing is stored. */
  changedAt: number
}

/** A key-value store of text. A write is durable once it resolves. Keys are paths with `/`. */
export interface Blobs {
  get(key: string): Promise<string | undefined>
  put(key: string, value: string): Promise<void>
  /** Returns false and changes nothing if the key exists. */
  create(key: string, value: string): Promise<boolean>
  /** The names directly under a folder. */
  list(folder: string): Promise<string[]>
  /** Removes a key, or a folder with all that it holds. */
  remove(key: string): Promise<void>
  /** The size and last change of a key, or of a folder with all that it holds. */
  measure(key: string): Promise<BlobStats>
  /** The key's path or URL, for messages. */
  locate(key: string): string
}

async function statsOf(path: string): Promise<BlobStats> {
  const stats = await unlessMissing(lstat(path))
  if (!stats?.isDirectory()) return { bytes: stats?.size ?? 0, changedAt: stats?.mtimeMs ?? 0 }
  const names = await listIfPresent(path)
  const parts = await Promise.all(names.map((name) => statsOf(join(path, name))))
  // Every write renames a file into place, which updates its folder's mtime.
  return { bytes: parts.reduce((sum, { bytes }) => sum + bytes, 0), changedAt: stats.mtimeMs }
}

/** Synchronous and without exceptions: a turn makes many small reads and misses, and the thread pool would be most of their cost. */
const readSync = (path: string): string | undefined =>
  statSync(path, { throwIfNoEntry: false }) && readFileSync(path, 'utf8')

const listSync = (path: string): string[] | undefined =>
  statSync(path, { throwIfNoEntry: false }) && readdirSync(path).filter((name) => !isTempFile(name))

export function folderBlobs(root: string): Blobs {
  const locate = (key: string) => join(root, key)
  return {
    locate,
    get: (key) => unlessMissing(Promise.resolve(locate(key)).then(readSync)),
    put: (key, value) => writeAtomically(locate(key), value),
    create: (key, value) => createAtomically(locate(key), value),
    list: async (folder) => (await unlessMissing(Promise.resolve(locate(folder)).then(listSync))) ?? [],
    remove: (key) => rm(locate(key), { recursive: true, force: true }),
    measure: (key) => statsOf(locate(key)),
  }
}
