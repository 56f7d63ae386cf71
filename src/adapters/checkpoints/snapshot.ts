import { link, mkdir, rename, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import { unlessMissing } from '../fs/atomic.js'
import { snapshotPaths } from './ignore-rules.js'
import { lineOf } from './git.js'
import { withFolder } from './journal.js'
import { joinRecords, type BytePath, splitRecords } from './names.js'
import { keepTree, recordsOf, type Repository } from './repository.js'
import { whySkipped, type Skipped } from './skipped.js'

/** The index is only a cache, which saves git from reading unchanged files again. */
export const indexOf = (repository: Repository, folder: string): string =>
  join(recordsOf(repository, folder), 'index')

/** What this process last wrote to each index, which saves a git call. */
const written = new LRUCache<string, { stamp?: string; names: BytePath[]; tree: string }>({ max: 32 })

/** Git never changes an index in place: it writes a new file. */
async function stampOf(index: string): Promise<string | undefined> {
  const stats = await unlessMissing(stat(index, { bigint: true }))
  return stats && `${stats.ino} ${stats.mtimeNs} ${stats.size}`
}

interface SnapshotOptions {
  listFiles?: (scratch: string) => Promise<BytePath[]>
  /** Whether to leave this file out if it is large. An unreadable one is always left out. */
  isLimited?: (name: BytePath) => boolean
  onSkipped?: (skipped: Skipped) => void
}

export function snapshot(
  repository: Repository,
  folder: string,
  {
    listFiles = (scratch) => snapshotPaths(repository, folder, scratch),
    isLimited,
    onSkipped,
  }: SnapshotOptions = {},
): Promise<string> {
  const { git } = repository
  const savedIndex = indexOf(repository, folder)
  return withFolder(repository, folder, async (scratch) => {
    // Git works on a hard link to the index, so a kill leaves its lock file harmlessly in the scratch folder.
    // Unlike a copy, a link keeps the index's time, by which git notices edits made in the same second.
    const index = join(scratch, 'index')
    const options = { cwd: folder, env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index } }
    const update = (flags: string[], names: BytePath[]): Promise<unknown> =>
      git(['update-index', ...flags, '-z', '--stdin'], { ...options, input: joinRecords(names) })
    const readIndex = async (): Promise<BytePath[]> => {
      const { output, ok } = await git(['ls-files', '-z'], { ...options, mayFail: true })
      if (!ok) await rename(index, `${index}.damaged`)
      return splitRecords(output)
    }
    const cachedIndex = async () => {
      const [last, stamp] = [written.get(savedIndex), await stampOf(index)]
      return stamp !== undefined && last?.stamp === stamp ? last : undefined
    }

    await unlessMissing(link(savedIndex, index))
    const last = await cachedIndex()
    const [listed, indexed, changed] = await Promise.all([
      listFiles(scratch),
      last?.names ?? readIndex(),
      git(['diff-files', '--name-only', '-z'], { ...options, mayFail: true }),
    ])
    // Only a file that git would read again can be in the way.
    const unchanged = new Set(changed.ok ? indexed : [])
    for (const name of splitRecords(changed.output)) unchanged.delete(name)
    const skipped = await pLimit(64).map(
      listed.filter((name) => !unchanged.has(name)),
      async (name) => {
        const found = await whySkipped(folder, name, isLimited?.(name) ?? false)
        if (found) onSkipped?.(found)
        return found && name
      },
    )
    const left = new Set(skipped)
    const names = listed.filter((name) => !left.has(name))
    const covered = new Set(names)
    const dropped = indexed.filter((name) => !covered.has(name))
    if (last && dropped.length === 0 && names.every((name) => unchanged.has(name))) return last.tree
    if (dropped.length > 0) await update(['--force-remove'], dropped)
    await update(['--add', '--remove', '--replace', ...(last ? [] : ['--force-write-index'])], names)
    if (last && (await cachedIndex())) return last.tree

    const tree = await keepTree(repository, lineOf(await git(['write-tree'], options)))
    written.set(savedIndex, { stamp: await stampOf(index), names, tree })
    await mkdir(recordsOf(repository, folder), { recursive: true })
    await rename(index, savedIndex)
    return tree
  })
}
