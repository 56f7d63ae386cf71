import { statfs } from 'node:fs/promises'
import { codeOf, messageOf, StepError } from '../../domain/errors.js'

/** With less than this free, a write may fail at any moment. */
const MIN_BYTES = 256 * 1024

/** Git and other programs report a full disk only in their message. */
export const isDiskFull = (error: unknown): boolean =>
  codeOf(error) === 'ENOSPC' ||
  codeOf(error) === 'EDQUOT' ||
  /no space left on device|disk quota exceeded|out of diskspace/i.test(messageOf(error))

export const diskFull = (path: string): StepError =>
  new StepError('disk_full', `The disk that holds ${path} is full. Free some space there.`)

/** Also true if the file system does not report its free space. */
export async function hasRoom(folder: string): Promise<boolean> {
  const disk = await statfs(folder).catch(() => undefined)
  if (!disk?.blocks) return true
  return (process.getuid?.() === 0 ? disk.bfree : disk.bavail) * disk.bsize >= MIN_BYTES
}

/** Call before a command or a check, which would report a full disk as its own failure. */
export async function requireRoom(folder: string): Promise<void> {
  if (!(await hasRoom(folder))) throw diskFull(folder)
}
