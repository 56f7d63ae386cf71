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
import { noteDraft } from './temp-files.js'
import { faultPoint } from '../fault-points.js'

/** Resolves to undefined where the file or folder is not there. */
export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined
    throw error
  }
}

export const readIfPresent = (path: string): Promise<string | undefined> =>
  unlessMissing(readFile(path, 'utf8'))

export const listIfPresent = async (folder: string): Promise<string[]> =>
  (await unlessMissing(readdir(folder))) ?? []

/** Readers see the old content or the new, whenever the process or the machine stops. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  return withDraft(path, content, mode, (draft) => renameSync(draft, path))
}

/** Like `writeAtomically`, but false, with nothing changed, where the file exists. */
export async function createAtomically(path: string, content: string | Uint8Array): Promise<boolean> {
  try {
    await withDraft(path, content, undefined, (draft) => {
      linkSync(draft, path)
      faultPoint('file.linked', path)
      unlinkSync(draft)
    })
    return true
  } catch (error) {
    // A file in the place of one of its folders gives the same code.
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

/** Only the flushes wait for the disk. The rest takes less time than handing it to a thread would. */
async function withDraft(
  path: string,
  content: string | Uint8Array,
  mode: number | undefined,
  publish: (draft: string) => void,
): Promise<void> {
  const folder = dirname(path)
  const draft = join(folder, `.${basename(path).slice(0, 40)}.${randomUUID()}.waggle-draft`)
  mkdirSync(folder, { recursive: true })
  const forget = await noteDraft(draft)
  try {
    await withFile(openSync(draft, 'wx', mode), async (file) => {
      writeFileSync(file, content)
      await promisify(fdatasync)(file)
    })
    faultPoint('file.drafted', path)
    publish(draft)
  } catch (error) {
    rmSync(draft, { force: true })
    // Node names no path when a write fails, and a person must know which disk to clear.
    if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT')
      Object.assign(error as Error, { message: `no space left on device for ${path}` })
    throw error
  } finally {
    await forget()
  }
  // The name is durable only once its folder is.
  await withFile(openSync(folder, 'r'), promisify(fsync))
}
