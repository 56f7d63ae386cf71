import { statfs } from 'node:fs/promises'
import { codeOf, messageOf, StepError } from '../../domain/errors.js'

/** With less than this free, a write may fail at any moment. */
const MIN_BYTES = 256 * 1024

/** Git and other programs say it only in words. */
export const isDiskFull = (error: unknown): boolean =>
  codeOf(error) === 'ENOSPC' ||
  codeOf(error) === 'EDQUOT' ||
  /no space left on device|disk quota exceeded|out of diskspace/i.test(messageOf(error))

export const diskFull = (place: string): StepError =>
  new StepError('disk_full', `The disk that holds ${place} is full. Free some space there.`)

/** True too where the file system will not say. */
export async function hasRoom(folder: string): Promise<boolean> {
  const disk = await statfs(folder).catch(() => undefined)
  if (!disk?.blocks) return true
  return (process.getuid?.() === 0 ? disk.bfree : disk.bavail) * disk.bsize >= MIN_BYTES
}

/** For work that would take a full disk for a failure of its own, as a command or a check does. */
export async function requireRoom(folder: string): Promise<void> {
  if (!(await hasRoom(folder))) throw diskFull(folder)
}
