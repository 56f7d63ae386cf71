/** Comparing, merging and reading trees. Nothing here touches a work folder. */
import { writeFileSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { WaggleError } from '../../domain/errors.js'
import { lineOf } from './git.js'
import { writeLooseCommit } from './loose-commit.js'
import { joinRecords, type BytePath, splitRecords, fromBytePath } from './names.js'
import { keepTree, type Repository } from './repository.js'

/** A file or link as git writes it: its mode, a space and its blob's id. */
export type TreeEntry = string
export const modeOf = (entry: TreeEntry): string => entry.slice(0, 6)
export const blobOf = (entry: TreeEntry): string => entry.slice(7)
export const LINK = '120000'
export const EXECUTABLE = '100755'

export interface FileEdit {
  name: BytePath
  before?: TreeEntry
  after?: TreeEntry
}

export interface Change {
  path: string
  change: 'added' | 'modified' | 'deleted'
}

export interface MergeSides {
  base: string
  ours: string
  theirs: string
}

function requireTreeId(tree: string): string {
  if (/^[0-9a-f]{40}$/.test(tree)) return tree
  throw new WaggleError(`${JSON.stringify(tree)} is not a checkpoint. Use the id that a snapshot gave.`)
}

const queryCache = new LRUCache<string, string>({
  max: 256,
  maxSize: 32_000_000,
  sizeCalculation: ({ length }) => length + 1,
  ttl: 60_000,
})

/** Caches a git query. Trees never change, and starting git costs more than most queries. */
async function cachedQuery({ git, gitDir }: Repository, args: string[]): Promise<string> {
  const key = [gitDir, ...args].join(' ')
  const output = queryCache.get(key) ?? (await git(args)).output
  queryCache.set(key, output)
  return output
}

export async function editsBetween(repository: Repository, from: string, to: string): Promise<FileEdit[]> {
  if (requireTreeId(from) === requireTreeId(to)) return []
  const output = await cachedQuery(repository, ['diff-tree', '-r', '-z', '--no-renames', from, to])
  const entry = (mode = '', blob = ''): TreeEntry | undefined =>
    mode === '000000' ? undefined : `${mode} ${blob}`
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldBlob, newBlob, name = '']) => ({
      name,
      before: entry(oldMode, oldBlob),
      after: entry(newMode, newBlob),
    }),
  )
}

export const changeOf = ({ name, before, after }: FileEdit): Change => ({
  path: fromBytePath(name),
  change: before === undefined ? 'added' : after === undefined ? 'deleted' : 'modified',
})

export async function patchBetween({ git }: Repository, from: string, to: string): Promise<string> {
  return fromBytePath(
    (await git(['diff-tree', '-r', '-p', '--no-renames', requireTreeId(from), requireTreeId(to)])).output,
  )
}

export async function namesIn(repository: Repository, tree: string): Promise<BytePath[]> {
  return splitRecords(await cachedQuery(repository, ['ls-tree', '-r', '-z', '--name-only', tree]))
}

/** The labels name the two sides in conflict markers, and must be in capitals. */
export async function mergeTrees(
  repository: Repository,
  { base, ours, theirs }: MergeSides,
  labels: [string, string] = ['OURS', 'THEIRS'],
): Promise<{ tree: string; conflicts: BytePath[] }> {
  for (const tree of [base, ours, theirs]) requireTreeId(tree)
  if (theirs === base || theirs === ours) return { tree: ours, conflicts: [] }
  if (ours === base) return { tree: theirs, conflicts: [] }
  const { git, gitDir } = repository

  return repository.locked('merge', async (scratch) => {
    const commit = (tree: string, parent?: string) =>
      writeLooseCommit(join(scratch, 'commits'), { tree, parent, message: 'merge' })
    // Before git 2.40 the base can only be given as the parent of both sides.
    const parent = commit(base)
    // Git labels a side with the name that it was given. Those names are refs of a throwaway work tree.
    const files = {
      [labels[0]]: commit(ours, parent),
      [labels[1]]: commit(theirs, parent),
      HEAD: parent,
      commondir: gitDir,
    }
    for (const [name, text] of Object.entries(files)) writeFileSync(join(scratch, name), text)
    const { output } = await git(
      ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ...labels],
      { cwd: scratch, env: { GIT_DIR: scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: 'commits' }, mayFail: true },
    )
    const [tree, ...conflicts] = splitRecords(output)
    if (!tree)
      throw new WaggleError(`Git could not merge in ${gitDir}. Check that its disk has room.`, {
        code: 'setup',
      })
    return { tree: await keepTree(repository, tree), conflicts }
  })
}

/** Writes entries out as files and links. Returns a function from an entry to its path. */
export async function unpack(
  { git }: Repository,
  entries: (TreeEntry | undefined)[],
  folder: string,
): Promise<(entry: TreeEntry) => string> {
  const fileName = (entry: TreeEntry): string => entry.replace(' ', '-')
  const records = entries.flatMap((entry) => (entry ? `${entry}\t${fileName(entry)}` : []))
  if (records.length > 0) {
    await mkdir(folder, { recursive: true })
    const options = { cwd: folder, env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: `${folder}.index` } }
    await git(['update-index', '-z', '--index-info'], { ...options, input: joinRecords(records) })
    await git(['checkout-index', '--all', '--force'], options)
  }
  return (entry) => join(folder, fileName(entry))
}

/** Returns `tree`, or the empty tree, with these files set or removed. A file replaces whatever is in its way. */
export function treeWith(
  repository: Repository,
  tree: string | undefined,
  files: [BytePath, TreeEntry | undefined][],
): Promise<string> {
  const { git } = repository
  const removals = files.flatMap(([name, entry]) => (entry ? [] : `0 ${'0'.repeat(40)}\t${name}`))
  const additions = files.flatMap(([name, entry]) => (entry ? `${entry}\t${name}` : []))
  return repository.locked('edit', async (scratch) => {
    const options = { cwd: scratch, env: { GIT_WORK_TREE: scratch, GIT_INDEX_FILE: join(scratch, 'index') } }
    if (tree !== undefined) await git(['read-tree', requireTreeId(tree)], options)
    const input = joinRecords([...removals, ...additions])
    await git(['update-index', '-z', '--index-info'], { ...options, input })
    return keepTree(repository, lineOf(await git(['write-tree'], options)))
  })
}
