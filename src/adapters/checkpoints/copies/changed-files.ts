import { execFile } from 'node:child_process'
import { rm, stat, writeFile } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { splitRecords } from '../names.js'
import { JUNK } from './ignored-files.js'

const NOT_JUNK = ['(', ...JUNK.flatMap((name) => ['-o', '-name', name]).slice(1), ')', '-prune', '-o']

async function touch(path: string): Promise<bigint> {
  await writeFile(path, '')
  return (await stat(path, { bigint: true })).mtimeNs
}

/** Waits until the file system's clock has moved on, since a change in the marker's own tick would be missed. */
export async function writeMarker(marker: string): Promise<void> {
  const time = await touch(marker)
  const probe = `${marker}.probe`
  while ((await touch(probe)) === time) await sleep(1)
  await rm(probe)
}

/**
 * The files and folders at or under `paths` that changed after `marker` was written, caches aside. It goes by
 * ctime, since installers set mtime as they like.
 */
export async function changedSince(folder: string, paths: string[], marker: string): Promise<string[]> {
  if (paths.length === 0) return []
  const args = [...paths.map((path) => `./${path}`), ...NOT_JUNK, '-cnewer', marker, '-print0']
  const { stdout } = await promisify(execFile)('find', args, { cwd: folder, maxBuffer: Infinity }).catch(
    // It exits with 1 for a file that it cannot read, and still lists the others.
    (error: unknown) => error as { stdout: string },
  )
  return splitRecords(stdout).map((path) => path.replace(/^(\.\/+)+/, ''))
}
