import { link, mkdir, rename, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { unlessMissing } from '../fs/atomic.js'
import { snapshotPaths } from './ignore-rules.js'
import { lineOf } from './git.js'
import { withFolder } from './journal.js'
import { joinRecords, type BytePath, splitRecords } from './names.js'
import { keepTree, recordsOf, type Repository } from './repository.js'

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

export function snapshot(
  repository: Repository,
  folder: string,
  listFiles = (scratch: string): Promise<BytePath[]> => snapshotPaths(repository, folder, scratch),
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
    const [names, indexed] = await Promise.all([listFiles(scratch), last?.names ?? readIndex()])
    const covered = new Set(names)
    const dropped = indexed.filter((name) => !covered.has(name))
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
