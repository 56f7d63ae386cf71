/** The ignored files of a folder, and copying those that a build needs into a working copy. */
import { existsSync } from 'node:fs'
import { lstat, readdir } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { isWithin } from '../../fs/paths.js'
import { CACHES, DEPENDENCY_FOLDERS, ownFolders } from '../ignore-rules.js'
import { readFolder } from '../listing.js'
import { fromBytePath, toBytePath, type BytePath } from '../names.js'
import { readTree } from '../objects.js'
import { timeSlicer } from '../time-slicer.js'
import type { Repository } from '../repository.js'
import { blobOf } from '../trees.js'
import { copyTo, type Move, relocate } from './copy.js'

const INSTALLED = new Set([...DEPENDENCY_FOLDERS, 'vendor', 'Pods', '.yarn'])
export const JUNK = [...CACHES, '.git', '.cache', '.vite', '.vite-temp', '.DS_Store']
/** Folders within a dependency folder that hold many packages, and are not one. */
export const PACKAGE_CONTAINER = /^(@.+|\.bin|\.pnpm|bin|lib|python[\d.]+t?|site-packages)$/

/** Other ignored files, such as .env, generated code or dist, are copied if they are small. */
const MAX_SIZE_EACH = { bytes: 10_000_000, files: 1_000 }
const MAX_SIZE_TOTAL = { bytes: 100_000_000, files: 5_000 }
type Size = typeof MAX_SIZE_EACH

export interface IgnoredFiles {
  /** Folders of installed dependencies. */
  installed: string[]
  other: string[]
}

/** The outermost files, links and folders in `folder` that are not in `tree`. */
async function namesOutside(repository: Repository, folder: string, tree: string): Promise<BytePath[]> {
  const names: BytePath[] = []
  const folders = [{ prefix: '', tree }]
  const yieldIfDue = timeSlicer()
  for (const { prefix, tree: id } of folders) {
    const known = await readTree(repository, id)
    for (const entry of readFolder(folder, prefix)) {
      const inner = known.get(entry.slice(prefix.length))
      if (inner === undefined) names.push(entry.replace(/\/$/, ''))
      else if (entry.endsWith('/')) folders.push({ prefix: entry, tree: blobOf(inner) })
    }
    await yieldIfDue()
  }
  return names.sort()
}

/** The files and folders that `tree`, a snapshot of the folder, left out. */
export async function ignoredFiles(
  repository: Repository,
  folder: string,
  tree: string,
): Promise<IgnoredFiles> {
  const own = ownFolders(repository, folder)
  const found: IgnoredFiles = { installed: [], other: [] }
  for (const name of await namesOutside(repository, folder, tree)) {
    const path = fromBytePath(name)
    if (toBytePath(path) !== name || own.some((ours) => isWithin(name, ours) || isWithin(ours, name)))
      continue
    if (JUNK.includes(basename(path)) || /\.(log|waggle-\w+)$/.test(path)) continue
    const isInstalled =
      existsSync(join(folder, path, 'pyvenv.cfg')) ||
      path.split('/').some((part) => DEPENDENCY_FOLDERS.includes(part)) ||
      INSTALLED.has(basename(path))
    found[isInstalled ? 'installed' : 'other'].push(path)
  }
  return found
}

async function packagesIn(folder: string, path: string): Promise<string[]> {
  if (!(await lstat(join(folder, path))).isDirectory()) return [path]
  const found = (await readdir(join(folder, path))).map(async (name) =>
    PACKAGE_CONTAINER.test(name) ? packagesIn(folder, join(path, name)) : [join(path, name)],
  )
  return (await Promise.all(found)).flat()
}

/** The total size under `start`. Undefined if it exceeds the limit, or includes a special file. */
async function sizeWithin(start: string, limit: Size): Promise<Size | undefined> {
  const size = { bytes: 0, files: 0 }
  const paths = [start]
  for (const path of paths) {
    const stats = await lstat(path)
    if (stats.isDirectory())
      paths.push(...(await readdir(path)).slice(0, limit.files).map((name) => join(path, name)))
    else if (!stats.isFile() && !stats.isSymbolicLink()) return undefined
    size.bytes += stats.size
    size.files = paths.length
    if (size.bytes > limit.bytes || size.files > limit.files) return undefined
  }
  return size
}

/** Copies these files of the workspace, `move.from`, into `folder`. */
export async function copyIgnoredFiles(
  { installed, other }: IgnoredFiles,
  folder: string,
  move: Move,
): Promise<void> {
  for (const path of installed) {
    await copyTo(join(move.from, path), join(folder, path))
    for (const part of move.from === move.to ? [] : await packagesIn(folder, path))
      await relocate(join(folder, part), part, move)
  }
  const budget = { ...MAX_SIZE_TOTAL }
  for (const path of other) {
    const size = await sizeWithin(join(move.from, path), MAX_SIZE_EACH).catch(() => undefined)
    if (!size || size.bytes > budget.bytes || size.files > budget.files) continue
    budget.bytes -= size.bytes
    budget.files -= size.files
    // The build may not need this file, so ignore a failure to copy it.
    await copyTo(join(move.from, path), join(folder, path))
      .then(() => relocate(join(folder, path), path, move))
      .catch(() => undefined)
  }
}
