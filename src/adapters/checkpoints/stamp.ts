import { lstatSync, type PathLike, type Stats } from 'node:fs'

/** How far a file system's clock may lag: a tick of the kernel's, or two seconds where it keeps only whole ones. */
const resolutionMs = ({ ctimeMs }: Stats): number => (ctimeMs % 1000 === 0 ? 2100 : 25)

/**
 * A value that stays the same for as long as a file or a folder's list of names does. Take it before reading them.
 * Undefined, which equals no stamp, if the last change is so recent that another could get the same time.
 */
export function stampOf(path: PathLike, stat = lstatSync): string | undefined {
  try {
    const now = Date.now()
    const stats = stat(path, { throwIfNoEntry: false })
    if (!stats) return 'missing'
    if (now - stats.ctimeMs < resolutionMs(stats)) return undefined
    return `${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`
  } catch {
    return undefined
  }
}

export const isSame = (stamp: string | undefined, earlier: string | undefined): boolean =>
  stamp !== undefined && stamp === earlier
