/** Copies files that no snapshot holds, so that they work in their new place. */
import { execFile } from 'node:child_process'
import { lstat, lutimes, mkdir, readFile, readlink, rm, symlink, writeFile } from 'node:fs/promises'
import { dirname, join, relative, resolve } from 'node:path'
import { promisify } from 'node:util'
import { messageOf, WaggleError } from '../../../domain/errors.js'
import { isWithin } from '../../fs/paths.js'
import { replacePath } from '../../shell/real/working-copy.js'
import { toBytePath } from '../names.js'

// Both share blocks where the file system can, and keep links, modes and times.
const FLAGS = process.platform === 'darwin' ? ['-cRPpf'] : ['-RPpf', '--reflink=auto']

/** Launchers, activation scripts and editable installs hold absolute paths. */
const HOLDS_PATHS = /(^|\/)(\.?bin\/[^/]+|pyvenv\.cfg|[^/]+\.(pth|egg-link)|__editable__[^/]*\.py)$/
const MAX_SCRIPT_BYTES = 1_000_000

/** If the target folder exists, the two are merged. */
export async function copyTo(source: string, target: string): Promise<void> {
  await mkdir(dirname(target), { recursive: true })
  await promisify(execFile)('cp', [...FLAGS, source, dirname(target)]).catch((error: unknown) => {
    const cause = messageOf(error).split('\n')[1] || messageOf(error)
    throw new WaggleError(
      `Could not copy ${source} (${cause}). Make it readable, or make room on the disk.`,
      { code: 'setup' },
    )
  })
}

export interface Move {
  /** The folder whose paths the copy still holds. */
  from: string
  /** The folder that it must refer to instead. */
  to: string
}

/** Rewrites the paths in a copied script or link from `from` to `to`. `path` is its place within both folders. */
export async function relocate(copy: string, path: string, { from, to }: Move): Promise<void> {
  if (from === to) return
  const stats = await lstat(copy)
  if (stats.isSymbolicLink()) {
    const written = await readlink(copy)
    const target = resolve(from, dirname(path), written)
    const moved = isWithin(target, from) ? relative(join(from, dirname(path)), target) || '.' : target
    if (moved === written) return
    await rm(copy)
    await symlink(moved, copy)
  } else if (stats.isFile() && stats.size < MAX_SCRIPT_BYTES && HOLDS_PATHS.test(path)) {
    const text = await readFile(copy, 'latin1')
    const moved = replacePath(text, toBytePath(from), toBytePath(to))
    if (moved === text || text.includes('\0')) return
    await rm(copy)
    await writeFile(copy, moved, { encoding: 'latin1', mode: stats.mode })
  } else return
  // Keep the mtime, by which an unchanged copy is known.
  await lutimes(copy, stats.atime, stats.mtime)
}
