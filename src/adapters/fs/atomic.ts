import { randomUUID } from 'node:crypto'
import {
  closeSync,
  fdatasync,
  fsync,
  linkSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs'
import { readdir, readFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { codeOf } from '../../domain/errors.js'
import { trackTempFile } from './temp-files.js'
import { faultPoint } from '../fault-points.js'

/** Resolves to undefined if the file or folder does not exist. */
export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined
    throw error
  }
}

/** For Waggle's own files, which are UTF-8. For a user's file, see `readTextFile`. */
export const readIfPresent = (path: string): Promise<string | undefined> =>
  unlessMissing(readFile(path, 'utf8'))

export const listIfPresent = async (folder: string): Promise<string[]> =>
  (await unlessMissing(readdir(folder))) ?? []

/** Readers see the old content or the new, whenever the process or the machine stops. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  return withTempFile(path, content, mode, (tempFile) => renameSync(tempFile, path))
}

/** Like `writeAtomically`, but returns false and changes nothing if the file exists. */
export async function createAtomically(path: string, content: string | Uint8Array): Promise<boolean> {
  try {
    await withTempFile(path, content, undefined, (tempFile) => {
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

/** Only the flushes are asynchronous. The other calls cost less than a trip to the thread pool. */
async function withTempFile(
  path: string,
  content: string | Uint8Array,
  mode: number | undefined,
  publish: (tempFile: string) => void,
): Promise<void> {
  const folder = dirname(path)
  const tempFile = join(folder, `.${basename(path).slice(0, 40)}.${randomUUID()}.waggle-draft`)
  mkdirSync(folder, { recursive: true })
  const untrack = await trackTempFile(tempFile)
  try {
    await withFile(openSync(tempFile, 'wx', mode), async (file) => {
      writeFileSync(file, content)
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
