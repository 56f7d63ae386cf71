import { appendFileSync, closeSync, existsSync, openSync, readSync, rmSync, statSync } from 'node:fs'
import { link, mkdir, rename } from 'node:fs/promises'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { listIfPresent, unlessMissing } from '../fs/atomic.js'
import { snapshotPaths } from './ignore-rules.js'
import { type GitOptions, lineOf } from './git.js'
import { withFolder } from './journal.js'
import { joinRecords, type BytePath, splitRecords } from './names.js'
import { timeSlicer } from './time-slicer.js'
import { keepObject, recordsOf, type Repository } from './repository.js'
import { whySkipped, type Skipped } from './skipped.js'
import type { FileVersions } from './trees.js'

/** The index is only a cache, which saves git from reading unchanged files again. */
export const indexOf = (repository: Repository, folder: string): string =>
  join(recordsOf(repository, folder), 'index')

const unindexedOf = (repository: Repository, folder: string): string =>
  join(recordsOf(repository, folder), 'unindexed')

/** Logs what was stored without the index, as input for `update-index`. With both, a person can restore a lost workspace. */
export function noteUnindexed(repository: Repository, files: FileVersions): void {
  const records = files.map(([name, entry = `0 ${'0'.repeat(40)}`]) => `${entry}\t${name}`)
  appendFileSync(unindexedOf(repository, repository.root), joinRecords(records), 'latin1')
}

/** What this process last wrote to each index, which saves a git call. */
const written = new LRUCache<string, { stamp?: string; names: BytePath[]; tree: string }>({ max: 32 })

/** Git never changes an index in place: it writes a new file. */
export function indexStamp(index: string): string | undefined {
  const stats = statSync(index, { bigint: true, throwIfNoEntry: false })
  return stats && `${stats.ino} ${stats.mtimeNs} ${stats.size}`
}

/** From the index's header. It falls short of the names that git was given if a file was gone just when git looked. */
export function sizeOfIndex(index: string): number {
  const [file, header] = [openSync(index, 'r'), Buffer.alloc(12)]
  try {
    readSync(file, header)
    return header.readUInt32BE(8)
  } finally {
    closeSync(file)
  }
}

/** A first snapshot that was stopped leaves its last pack unfinished. */
async function removeUnfinishedPacks({ gitDir }: Repository): Promise<void> {
  const folder = join(gitDir, 'objects', 'pack')
  for (const name of await listIfPresent(folder))
    if (name.startsWith('tmp_')) rmSync(join(folder, name), { force: true })
}

/**
 * Git streams a file over this threshold into a pack, several times faster than it writes a loose object. It compares
 * each with all before it in that pack, hence the limit.
 */
const PACKING = {
  minFiles: 200,
  maxFiles: 10_000,
  config: { 'core.bigFileThreshold': '1', 'pack.compression': '1' },
}

interface SnapshotOptions {
  listFiles?: (scratch: string) => Promise<BytePath[]>
  /** Whether to leave this file out if it is large. An unreadable one is always left out. */
  isLimited?: (name: BytePath) => boolean
  onSkipped?: (skipped: Skipped, name: BytePath) => void
}

export const snapshot = (
  repository: Repository,
  folder: string,
  options?: SnapshotOptions,
): Promise<string> =>
  withFolder(repository, folder, (scratch) => updateIndex(repository, folder, scratch, options))

/** A snapshot, for a caller that holds the folder's lock. */
export async function updateIndex(
  repository: Repository,
  folder: string,
  scratch: string,
  {
    listFiles = () => snapshotPaths(repository, folder, scratch),
    isLimited,
    onSkipped,
  }: SnapshotOptions = {},
): Promise<string> {
  const { git } = repository
  const savedIndex = indexOf(repository, folder)
  // Git works on a hard link to the index, so a kill leaves its lock file harmlessly in the scratch folder.
  // Unlike a copy, a link keeps the index's time, by which git notices edits made in the same second.
  const index = join(scratch, 'index')
  const options = { cwd: folder, env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index } }
  const update = (flags: string[], names: BytePath[], config?: GitOptions['config']): Promise<unknown> =>
    git(['update-index', ...flags, '-z', '--stdin'], { ...options, config, input: joinRecords(names) })
  const readIndex = async (): Promise<BytePath[]> => {
    const { output, ok } = await git(['ls-files', '-z'], { ...options, mayFail: true })
    if (!ok) await rename(index, `${index}.damaged`)
    return splitRecords(output)
  }
  const cachedIndex = () => {
    const [last, stamp] = [written.get(savedIndex), indexStamp(index)]
    return stamp !== undefined && last?.stamp === stamp ? last : undefined
  }

  await unlessMissing(link(savedIndex, index))
  const [last, isFirst] = [cachedIndex(), !existsSync(index)]
  const [listed, indexed, changed] = await Promise.all([
    listFiles(scratch),
    isFirst ? [] : (last?.names ?? readIndex()),
    isFirst ? undefined : git(['diff-files', '--name-only', '-z'], { ...options, mayFail: true }),
  ])
  const unchanged = new Set(changed?.ok ? indexed : [])
  for (const name of splitRecords(changed?.output ?? '')) unchanged.delete(name)
  const [covered, toRead]: [Set<BytePath>, BytePath[]] = [new Set(listed), []]
  const yieldIfDue = timeSlicer()
  for (const name of listed.filter((each) => !unchanged.has(each))) {
    const skipped = whySkipped(folder, name, isLimited?.(name) ?? false)
    if (skipped) {
      onSkipped?.(skipped, name)
      covered.delete(name)
    } else toRead.push(name)
    const pause = yieldIfDue()
    if (pause) await pause
  }

  const dropped = indexed.filter((name) => !covered.has(name))
  if (dropped.length > 0) await update(['--force-remove'], dropped)
  const add = ['--add', '--remove', '--replace', ...(last ? [] : ['--force-write-index'])]
  // Git adds to the end of its index fastest.
  toRead.sort()
  if (isFirst && folder === repository.root && toRead.length >= PACKING.minFiles) {
    await removeUnfinishedPacks(repository)
    while (toRead.length > 0) await update(add, toRead.splice(0, PACKING.maxFiles), PACKING.config)
  } else if (toRead.length > 0 || !last) await update(add, toRead)

  let tree = cachedIndex()?.tree
  if (tree === undefined) {
    tree = await keepObject(repository, lineOf(await git(['write-tree'], options)))
    if (sizeOfIndex(index) === covered.size)
      written.set(savedIndex, { stamp: indexStamp(index), names: [...covered], tree })
    await mkdir(recordsOf(repository, folder), { recursive: true })
    await rename(index, savedIndex)
  }
  rmSync(unindexedOf(repository, folder), { force: true })
  return tree
}
