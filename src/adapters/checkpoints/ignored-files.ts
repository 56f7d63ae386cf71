/** Copies into a session's folder the ignored files that a build needs, and the packages that other sessions installed. */
import { existsSync } from 'node:fs'
import { lstat, mkdir, readdir, rename, rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { z } from 'zod'
import { unlessMissing } from '../fs/atomic.js'
import { copyTo, type Move, relocate } from './copy.js'
import { CACHES, DEPENDENCY_FOLDERS, ownFolders } from './ignore-rules.js'
import {
  isWithin,
  type BytePath,
  toBytePath,
  obstacleTo,
  splitRecords,
  statIn,
  fromBytePath,
} from './names.js'
import { recordFile } from './records.js'
import type { Repository } from './repository.js'
import { indexOf } from './snapshot.js'

const INSTALLED = new Set([...DEPENDENCY_FOLDERS, 'vendor', 'Pods', '.yarn'])
const JUNK = new Set([...CACHES, '.git', '.cache', '.DS_Store', 'coverage', 'logs', 'tmp'])
/** Folders within a dependency folder that hold many packages, and are not one. */
const PACKAGE_CONTAINER = /^(@.+|\.bin|\.pnpm|bin|lib|python[\d.]+t?|site-packages)$/

/** Other ignored files, such as .env, generated code or dist, are copied if they are small. */
const MAX_SIZE_EACH = { bytes: 10_000_000, files: 1_000 }
const MAX_SIZE_TOTAL = { bytes: 100_000_000, files: 5_000 }
type Size = typeof MAX_SIZE_EACH

/** The files that the folder's last snapshot ignored: installed dependencies, and the rest. */
async function ignoredFiles(
  repository: Repository,
  folder: string,
): Promise<{ installed: string[]; other: string[] }> {
  const { output } = await repository.git(['ls-files', '-z', '--others', '--directory'], {
    cwd: folder,
    env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: indexOf(repository, folder) },
  })
  const own = ownFolders(repository, folder)
  const installed = new Set<string>()
  const other: string[] = []
  for (const name of splitRecords(output).map((listed) => listed.replace(/\/$/, ''))) {
    const path = fromBytePath(name)
    if (toBytePath(path) !== name || own.some((ours) => isWithin(name, ours) || isWithin(ours, name)))
      continue
    if (JUNK.has(basename(path)) || /\.(log|waggle-\w+)$/.test(path)) continue
    const isVenv = existsSync(join(folder, path, 'pyvenv.cfg'))
    if (
      isVenv ||
      path.split('/').some((part) => DEPENDENCY_FOLDERS.includes(part)) ||
      INSTALLED.has(basename(path))
    )
      installed.add(path)
    else other.push(path)
  }
  return { installed: [...installed], other }
}

async function packagesIn(folder: string, path: string): Promise<string[]> {
  if (!(await lstat(join(folder, path))).isDirectory()) return [path]
  const names = (await readdir(join(folder, path))).filter((name) => !JUNK.has(name))
  const found = names.map(async (name) =>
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

/** Copies the workspace's ignored files into `tempFolder`, which will be renamed to `to`. */
export async function copyIgnoredFiles(
  repository: Repository,
  tempFolder: string,
  to: string,
): Promise<void> {
  const { root } = repository
  const { installed, other } = await ignoredFiles(repository, root)
  for (const path of installed) {
    await copyTo(join(root, path), join(tempFolder, path))
    for (const part of await packagesIn(tempFolder, path))
      await relocate(join(tempFolder, part), part, { from: root, to })
  }
  const budget = { ...MAX_SIZE_TOTAL }
  for (const path of other) {
    const size = await sizeWithin(join(root, path), MAX_SIZE_EACH).catch(() => undefined)
    if (!size || size.bytes > budget.bytes || size.files > budget.files) continue
    budget.bytes -= size.bytes
    budget.files -= size.files
    // The build may not need this file, so ignore a failure to copy it.
    await copyTo(join(root, path), join(tempFolder, path))
      .then(() => relocate(join(tempFolder, path), path, { from: root, to }))
      .catch(() => undefined)
  }
}

/** True for a file that `copyIgnoredFiles` copied and nobody has changed. */
export async function isUnchangedCopy(
  { root }: Repository,
  folder: string,
  name: BytePath,
  madeAt: number,
): Promise<boolean> {
  const [copy, original] = await Promise.all([statIn(folder, name), statIn(root, name)])
  return (
    copy !== undefined &&
    copy.mtimeMs < madeAt &&
    copy.mtimeMs === original?.mtimeMs &&
    copy.size === original.size
  )
}

const storeOf = ({ folder }: Repository): string => join(folder, 'packages')
const listOf = (repository: Repository) => recordFile(`${storeOf(repository)}.json`, z.array(z.string()))
const timeOf = async (path: string): Promise<number> =>
  Math.round((await unlessMissing(lstat(path)))?.mtimeMs ?? 0)

async function copyIfNewer(
  source: string,
  target: string,
  path: string,
  move: Move,
  scratch: string,
): Promise<void> {
  if ((await obstacleTo(target, toBytePath(path))) !== undefined) return
  if ((await timeOf(join(source, path))) <= (await timeOf(join(target, path)))) return
  await copyTo(join(source, path), join(scratch, path))
  await relocate(join(scratch, path), path, move)
  await rm(join(target, path), { recursive: true, force: true })
  await mkdir(dirname(join(target, path)), { recursive: true })
  await rename(join(scratch, path), join(target, path))
}

/** Keeps the packages that were installed in a session's folder since it was made, for other sessions. */
export async function keepPackages(repository: Repository, folder: string, since: number): Promise<void> {
  const { installed } = await ignoredFiles(repository, folder)
  const all = (await Promise.all(installed.map((path) => packagesIn(folder, path)))).flat()
  const times = await Promise.all(all.map((path) => timeOf(join(folder, path))))
  const added = all.filter((_, n) => (times[n] ?? 0) > since)
  if (added.length === 0) return
  await repository.locked('packages', async (scratch) => {
    const move = { from: folder, to: repository.root }
    for (const path of added) await copyIfNewer(folder, storeOf(repository), path, move, scratch)
    const list = listOf(repository)
    await list.write([...new Set([...((await list.read()) ?? []), ...added])])
  })
}

/** Adds the kept packages to a session's folder, wherever it has none or an older one. */
export async function addPackages(repository: Repository, folder: string, to = folder): Promise<void> {
  const kept = await listOf(repository).read()
  if (!kept) return
  await repository.locked('packages', async (scratch) => {
    for (const path of kept)
      await copyIfNewer(storeOf(repository), folder, path, { from: repository.root, to }, scratch)
  })
}
