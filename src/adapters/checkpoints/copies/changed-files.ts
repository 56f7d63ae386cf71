import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { splitRecords } from '../names.js'
import { JUNK } from './ignored-files.js'

const NOT_JUNK = ['(', ...JUNK.flatMap((name) => ['-o', '-name', name]).slice(1), ')', '-prune', '-o']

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
