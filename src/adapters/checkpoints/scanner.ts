/**
 * Snapshots of the workspace that build on this process's last one. A few changed files are stored from here, and git's
 * index is left as it is, since rewriting it costs more than a scan.
 */
import { AsyncResource } from 'node:async_hooks'
import { existsSync, lstatSync, readlinkSync } from 'node:fs'
import { LRUCache } from 'lru-cache'
import { keyedLimit } from '../keyed-limit.js'
import { readPlainFile } from './disk.js'
import { withFolder } from './journal.js'
import { Listing } from './listing.js'
import { type BytePath, pathIn, splitRecords, toBytePath } from './names.js'
import { writeObject } from './objects.js'
import type { Repository } from './repository.js'
import { whySkipped, type Skipped } from './skipped.js'
import { indexOf, indexStamp, noteUnindexed, sizeOfIndex, updateIndex } from './snapshot.js'
import { isSame, stampOf } from './stamp.js'
import { fileEntry, LINK, type TreeEntry, treeWith } from './trees.js'

export interface Scanned {
  tree: string
  skipped: Skipped[]
}

interface Scan {
  listing: Listing
  tree: string
  /** Absent if the index lacks a listed file, and so cannot be built on. */
  indexStamp?: string
  /** The files that are compared here. Git compares the others with its index. */
  stamps: Map<BytePath, string | undefined>
  hasAllStamps: boolean
}

/** Past these, git is the faster. */
const MAX = { stamps: 2000, files: 100, bytes: 2_000_000 }

const scans = new LRUCache<string, Scan>({ max: 128, ttl: 15 * 60_000, ttlAutopurge: true })
/** Outside the step's async context, all of which the entry's timer would keep in memory. */
const keepScan = AsyncResource.bind((key: string, scan: Scan) => void scans.set(key, scan))
const oneAtATime = keyedLimit()

const indexPath = (repository: Repository): string => indexOf(repository, repository.root)
const isIntact = ({ gitDir }: Repository): boolean => existsSync(`${gitDir}/HEAD`)

/** Work that fails may leave a scan half updated, so the scan is forgotten. */
const withLastScan = <T>(repository: Repository, work: (last: Scan | undefined) => Promise<T>): Promise<T> =>
  oneAtATime(indexPath(repository), () =>
    work(isIntact(repository) ? scans.get(indexPath(repository)) : undefined).catch((error: unknown) => {
      scans.delete(indexPath(repository))
      throw error
    }),
  )

async function scanAll(repository: Repository, scratch: string, listing: Listing): Promise<Scanned> {
  const { root } = repository
  await listing.update(repository)
  listing.changed.clear()
  const names = listing.names()
  const hasAllStamps = names.length <= MAX.stamps
  const stamps = new Map(hasAllStamps ? names.map((name) => [name, stampOf(pathIn(root, name))]) : [])
  const skipped: Skipped[] = []
  const tree = await updateIndex(repository, root, scratch, {
    listFiles: () => Promise.resolve(names),
    isLimited: () => true,
    onSkipped(file, name) {
      skipped.push(file)
      stamps.set(name, undefined)
    },
  })
  const indexHasAllFiles = sizeOfIndex(indexPath(repository)) === names.length - skipped.length
  keepScan(indexPath(repository), {
    listing,
    tree,
    indexStamp: indexHasAllFiles ? indexStamp(indexPath(repository)) : undefined,
    stamps,
    hasAllStamps,
  })
  return { tree, skipped }
}

async function differFromIndex(repository: Repository): Promise<BytePath[]> {
  const { git, root } = repository
  const env = { GIT_WORK_TREE: root, GIT_INDEX_FILE: indexPath(repository) }
  return splitRecords((await git(['diff-files', '--name-only', '-z'], { cwd: root, env })).output)
}

async function store(repository: Repository, name: BytePath): Promise<TreeEntry> {
  const path = pathIn(repository.root, name)
  const stats = lstatSync(path)
  if (stats.isSymbolicLink())
    return `${LINK} ${await writeObject(repository, 'blob', readlinkSync(path, 'buffer'))}`
  return fileEntry(stats.mode, await writeObject(repository, 'blob', readPlainFile(path)))
}

/** Undefined if too much has changed. */
async function scanChanges(repository: Repository, scan: Scan): Promise<Scanned | undefined> {
  const { root } = repository
  const { listing, stamps } = scan
  if (stamps.size > MAX.stamps || !isSame(indexStamp(indexPath(repository)), scan.indexStamp))
    return undefined
  const [differing] = await Promise.all([
    scan.hasAllStamps ? [] : differFromIndex(repository),
    listing.update(repository),
  ])
  const removed = [...listing.changed].filter((name) => !listing.has(name))
  for (const name of listing.changed) stamps.set(name, undefined)
  for (const name of differing) if (!stamps.has(name)) stamps.set(name, undefined)
  listing.changed.clear()

  const [changed, skipped]: [BytePath[], Skipped[]] = [[], []]
  let bytes = 0
  for (const [name, earlier] of stamps) {
    if (!listing.has(name)) continue
    const stamp = stampOf(pathIn(root, name))
    if (isSame(stamp, earlier)) continue
    const why = whySkipped(root, name, true)
    stamps.set(name, why ? undefined : stamp)
    if (why) skipped.push(why)
    else bytes += lstatSync(pathIn(root, name)).size
    if ((why ? removed : changed).push(name) > MAX.files || bytes > MAX.bytes) return undefined
  }
  if (removed.length + changed.length === 0) return { tree: scan.tree, skipped }

  const files = [
    ...removed.map((name) => [name, undefined] as const),
    ...(await Promise.all(changed.map(async (name) => [name, await store(repository, name)] as const))),
  ]
  const tree = await treeWith(repository, scan.tree, files)
  noteUnindexed(repository, files)
  scan.tree = tree
  return { tree, skipped }
}

/** A snapshot of the workspace without its large files. */
export const scanWorkspace = (repository: Repository): Promise<Scanned> =>
  withLastScan(repository, (last) =>
    withFolder(repository, repository.root, async (scratch) => {
      try {
        if (last)
          return (await scanChanges(repository, last)) ?? (await scanAll(repository, scratch, last.listing))
      } catch {
        // A file that changed while it was read is gone or settled by now. Git reports any other cause.
      }
      return scanAll(repository, scratch, new Listing())
    }),
  )

/** Whether snapshots will hold a file that is about to be written. `path` is from the workspace's root. */
export async function isCovered(repository: Repository, path: string): Promise<boolean> {
  const ask = () =>
    withLastScan(repository, async (last) => last?.listing.reserve(repository, toBytePath(path)))
  const known = await ask().catch(() => undefined)
  if (known !== undefined) return known
  await scanWorkspace(repository)
  return (await ask()) ?? false
}
