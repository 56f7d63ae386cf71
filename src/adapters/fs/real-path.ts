/**
 * Opens a path that was resolved and checked a moment ago. A running command may since have put a link in the place
 * of one of its folders, so Linux is asked what was really opened. Other systems cannot say.
 */
import { closeSync, constants, mkdirSync, openSync, readFile, readlinkSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { codeOf, WaggleError } from '../../domain/errors.js'

const IS_LINUX = process.platform === 'linux'

/** A path that leads to the open file or folder, whatever is renamed. */
export const pathOfOpen = (descriptor: number, path: string): string =>
  IS_LINUX ? `/proc/self/fd/${descriptor}` : path

function openReal(path: string, flags: number): number {
  const descriptor = openSync(path, flags)
  // An editor's save may have replaced the file just now, and a file system may ignore letter case.
  const opened = IS_LINUX ? readlinkSync(pathOfOpen(descriptor, path)) : path
  if ([path, `${path} (deleted)`].some((name) => name.toLowerCase() === opened.toLowerCase()))
    return descriptor
  closeSync(descriptor)
  throw new WaggleError('A link took the place of a part of its path. Stop what changes it, and try again.')
}

export async function readRealFile(path: string): Promise<Buffer> {
  const file = openReal(path, constants.O_RDONLY | constants.O_NONBLOCK)
  return promisify(readFile)(file).finally(() => closeSync(file))
}

/** Makes the folder if it is missing. The caller closes it. */
export function openRealFolder(path: string): number {
  const flags = constants.O_RDONLY | constants.O_DIRECTORY
  try {
    return openReal(path, flags)
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error
  }
  const parent = openRealFolder(dirname(path))
  try {
    mkdirSync(join(pathOfOpen(parent, dirname(path)), basename(path)), { recursive: true })
  } finally {
    closeSync(parent)
  }
  return openReal(path, flags)
}
