/** An atomic write that crashes leaves its temp file behind. Each is tracked, so the next process can remove it. */
import { AsyncLocalStorage } from 'node:async_hooks'
import { randomUUID } from 'node:crypto'
import { mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises'
import { join, sep } from 'node:path'
import { codeOf } from '../../domain/errors.js'

const currentHome = new AsyncLocalStorage<string>()

let defaultHome: string | undefined

const trackingFolder = (home: string): string => join(home, 'drafts')

// Cleanup is best effort, and must never fail a step.
const ignore = () => undefined

export const isTempFile = (name: string): boolean => name.endsWith('.waggle-draft')

export const trackingTempFiles = <Result>(home: string, work: () => Result): Result =>
  currentHome.run(home, work)

/** For the writes that no step makes, such as those of a cancel or a rewind. */
export function trackOtherTempFilesIn(home: string): void {
  defaultHome = home
}

/** Returns a function to call once the temp file is gone. Files inside `WAGGLE_HOME` bother nobody, and are not tracked. */
export async function trackTempFile(tempFile: string): Promise<() => Promise<void>> {
  const home = currentHome.getStore() ?? defaultHome
  if (home === undefined || tempFile.startsWith(home + sep)) return () => Promise.resolve()
  const link = join(trackingFolder(home), `${process.pid}.${randomUUID()}`)
  await symlink(tempFile, link).catch(() =>
    mkdir(trackingFolder(home))
      .then(() => symlink(tempFile, link))
      .catch(ignore),
  )
  return () => rm(link).catch(ignore)
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) !== 'ESRCH'
  }
}

/** Removes the temp files of dead processes. */
export async function removeStaleTempFiles(home: string): Promise<void> {
  for (const name of await readdir(trackingFolder(home)).catch(() => [])) {
    if (isAlive(parseInt(name))) continue
    const link = join(trackingFolder(home), name)
    const tempFile = await readlink(link).catch(() => '')
    if (isTempFile(tempFile)) await rm(tempFile).catch(ignore)
    await rm(link).catch(ignore)
  }
}
