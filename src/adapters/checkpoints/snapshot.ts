import { link, mkdir, rename, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { unlessMissing } from '../fs/atomic.js'
import { coveredNames } from './ignore-rules.js'
import { lineOf } from './git.js'
import { withFolder } from './journal.js'
import { joinRecords, type Name, splitRecords } from './names.js'
import { keepTree, recordsOf, type Repository } from './repository.js'

/** The index only spares git from reading unchanged files again. */
export const indexOf = (repository: Repository, folder: string): string =>
  join(recordsOf(repository, folder), 'index')

/** What this process last left in each index, which saves asking git. */
const written = new LRUCache<string, { stamp?: string; names: Name[]; tree: string }>({ max: 32 })

/** Git never changes an index in place: it writes a new file. */
async function stampOf(index: string): Promise<string | undefined> {
  const stats = await unlessMissing(stat(index, { bigint: true }))
  return stats && `${stats.ino} ${stats.mtimeNs} ${stats.size}`
}

export function snapshot(
  repository: Repository,
  folder: string,
  cover = (scratch: string): Promise<Name[]> => coveredNames(repository, folder, scratch),
): Promise<string> {
  const { git } = repository
  const kept = indexOf(repository, folder)
  return withFolder(repository, folder, async (scratch) => {
    // Git works on a second link, so a kill leaves its lock file in the scratch folder, in nobody's way.
    // Unlike a copy, a link keeps the index's time, by which git notices edits made in the same second.
    const index = join(scratch, 'index')
    const options = { cwd: folder, env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index } }
    const update = (flags: string[], names: Name[]): Promise<unknown> =>
      git(['update-index', ...flags, '-z', '--stdin'], { ...options, input: joinRecords(names) })
    const readIndex = async (): Promise<Name[]> => {
      const { output, ok } = await git(['ls-files', '-z'], { ...options, mayFail: true })
      if (!ok) await rename(index, `${index}.damaged`)
      return splitRecords(output)
    }
    const recall = async () => {
      const [last, stamp] = [written.get(kept), await stampOf(index)]
      return stamp !== undefined && last?.stamp === stamp ? last : undefined
    }

    await unlessMissing(link(kept, index))
    const last = await recall()
    const [names, indexed] = await Promise.all([cover(scratch), last?.names ?? readIndex()])
    const covered = new Set(names)
    const dropped = indexed.filter((name) => !covered.has(name))
    if (dropped.length > 0) await update(['--force-remove'], dropped)
    await update(['--add', '--remove', '--replace', ...(last ? [] : ['--force-write-index'])], names)
    if (last && (await recall())) return last.tree

    const tree = await keepTree(repository, lineOf(await git(['write-tree'], options)))
    written.set(kept, { stamp: await stampOf(index), names, tree })
    await mkdir(recordsOf(repository, folder), { recursive: true })
    await rename(index, kept)
    return tree
  })
}
