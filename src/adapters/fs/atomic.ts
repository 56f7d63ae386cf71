import { randomUUID } from 'node:crypto'
import {
  closeSync,
  fchmodSync,
  fchownSync,
  fdatasync,
  fsync,
  linkSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  unlinkSync,
  writeFileSync,
  type Stats,
} from 'node:fs'
import { readdir, readFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { codeOf } from '../../domain/errors.js'
import { openRealFolder, pathOfOpen } from './real-path.js'
import { trackTempFile } from './temp-files.js'
import { faultPoint } from '../fault-points.js'

const isMissing = (error: unknown): boolean => codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR'

/** Resolves to undefined if the file or folder does not exist. */
export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading
  } catch (error) {
    if (isMissing(error)) return undefined
    throw error
  }
}

export function unlessMissingSync<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (isMissing(error)) return undefined
    throw error
  }
}

/** For Waggle's own files, which are UTF-8. For a user's file, see `readTextFile`. */
export const readIfPresent = (path: string): Promise<string | undefined> =>
  unlessMissing(readFile(path, 'utf8'))

export const listIfPresent = async (folder: string): Promise<string[]> =>
  (await unlessMissing(readdir(folder))) ?? []

/** Readers see the old content or the new, whenever the process or the machine stops. */
export function writeAtomically(path: string, content: string | Uint8Array): Promise<void> {
  return withTempFile(path, content, {}, (tempFile) => renameSync(tempFile, path))
}

/**
 * The same for a real path that has been checked: no link is followed. The file gets the permissions of `like`.
 * `lastCheck` may throw to stop the write, and only microseconds pass between it and the rename.
 */
export async function writeRealFile(
  path: string,
  content: string | Uint8Array,
  like?: Stats,
  lastCheck?: () => void,
): Promise<void> {
  await withFile(openRealFolder(dirname(path)), (descriptor) => {
    const folder = pathOfOpen(descriptor, dirname(path))
    return withTempFile(path, content, { folder, like }, (tempFile) => {
      lastCheck?.()
      renameSync(tempFile, join(folder, basename(path)))
    })
  })
}

/** Like `writeAtomically`, but returns false and changes nothing if the file exists. */
export async function createAtomically(path: string, content: string | Uint8Array): Promise<boolean> {
  try {
    await withTempFile(path, content, {}, (tempFile) => {
      linkSync(tempFile, path)
      faultPoint('file.linked', path)
      unlinkSync(tempFile)
    })
    return true
  } catch (error) {
    // `mkdir` gives EEXIST too, when a parent of the path is a file.
    if (codeOf(error) === 'EEXIST' && (error as NodeJS.ErrnoException).syscall === 'link') return false
    throw error
  }
}

async function withFile(file: number, work: (file: number) => Promise<void>): Promise<void> {
  try {
    await work(file)
  } finally {
    closeSync(file)
  }
}

function copyPermissions(file: number, { mode, uid, gid }: Stats): void {
  try {
    fchownSync(file, uid, gid)
  } catch {
    // Only root may change a file's owner.
  }
  fchmodSync(file, mode)
}

/** Only the flushes are asynchronous. The other calls cost less than a trip to the thread pool. */
async function withTempFile(
  path: string,
  content: string | Uint8Array,
  { folder = dirname(path), like }: { folder?: string; like?: Stats },
  publish: (tempFile: string) => void,
): Promise<void> {
  const name = `.${basename(path).slice(0, 40)}.${randomUUID()}.waggle-draft`
  const tempFile = join(folder, name)
  mkdirSync(folder, { recursive: true })
  const untrack = await trackTempFile(join(dirname(path), name))
  try {
    await withFile(openSync(tempFile, 'wx', like?.mode), async (file) => {
      writeFileSync(file, content)
      if (like) copyPermissions(file, like)
      await promisify(fdatasync)(file)
    })
    faultPoint('file.drafted', path)
    publish(tempFile)
  } catch (error) {
    rmSync(tempFile, { force: true })
    // Node's write error names no path, and the user must know which disk to clear.
    if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT')
      Object.assign(error as Error, { message: `no space left on device for ${path}` })
    throw error
  } finally {
    await untrack()
  }
  // A rename is durable only once its folder is flushed.
  await withFile(openSync(folder, 'r'), promisify(fsync))
}
