/** Comparing, merging and reading trees. Nothing here touches a work folder. */
import { writeFileSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { WaggleError } from '../../domain/errors.js'
import type { TreeRef } from '../../domain/rewind/timeline.js'
import { writeLooseCommit } from './loose-commit.js'
import { joinRecords, type BytePath, splitRecords, fromBytePath } from './names.js'
import { EMPTY_TREE, FOLDER, readTree, writeTree } from './objects.js'
import { timeSlicer } from './time-slicer.js'
import { keepObject, type Repository } from './repository.js'

/** A file or link as git writes it: its mode, a space and its blob's id. */
export type TreeEntry = string
export const modeOf = (entry: TreeEntry): string => entry.slice(0, 6)
export const blobOf = (entry: TreeEntry): string => entry.slice(7)
export const LINK = '120000'
export const EXECUTABLE = '100755'

export const fileEntry = (mode: number, blob: string): TreeEntry =>
  `${mode & 0o100 ? EXECUTABLE : '100644'} ${blob}`

/** Files to set, or to remove. */
export type FileVersions = (readonly [BytePath, TreeEntry | undefined])[]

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

const treeOf = async (repository: Repository, ref: TreeRef): Promise<string> =>
  typeof ref === 'string' ? requireTreeId(ref) : treeWith(repository, ref.tree, ref.files)

/** In the order of git's paths. */
export async function editsBetween(repository: Repository, from: TreeRef, to: TreeRef): Promise<FileEdit[]> {
  if (typeof from !== 'string' && typeof to !== 'string' && !from.tree && !to.tree) {
    const [before, after] = [new Map(from.files), new Map(to.files)]
    return differing(before, after).map((name) => ({
      name,
      before: before.get(name),
      after: after.get(name),
    }))
  }
  const edits: FileEdit[] = []
  const yieldIfDue = timeSlicer()
  async function compare(prefix: BytePath, old = EMPTY_TREE, now = EMPTY_TREE): Promise<void> {
    if (old === now) return
    await yieldIfDue()
    const [ours, theirs] = [await readTree(repository, old), await readTree(repository, now)]
    for (const name of differing(ours, theirs)) {
      const [before, after] = [ours.get(name), theirs.get(name)]
      if (name.endsWith('/')) await compare(prefix + name, before && blobOf(before), after && blobOf(after))
      else edits.push({ name: prefix + name, before, after })
    }
  }
  await compare('', await treeOf(repository, from), await treeOf(repository, to))
  return edits
}

const differing = <T>(a: ReadonlyMap<BytePath, T>, b: ReadonlyMap<BytePath, T>): BytePath[] =>
  [...new Set([...a.keys(), ...b.keys()])].filter((name) => a.get(name) !== b.get(name)).sort()

export const changeOf = ({ name, before, after }: FileEdit): Change => ({
  path: fromBytePath(name),
  change: before === undefined ? 'added' : after === undefined ? 'deleted' : 'modified',
})

export async function patchBetween(repository: Repository, from: TreeRef, to: TreeRef): Promise<string> {
  const trees = [await treeOf(repository, from), await treeOf(repository, to)]
  return fromBytePath((await repository.git(['diff-tree', '-r', '-p', '--no-renames', ...trees])).output)
}

export const namesIn = async (repository: Repository, tree: string): Promise<BytePath[]> =>
  (await editsBetween(repository, EMPTY_TREE, tree)).map(({ name }) => name)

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
    return { tree: await keepObject(repository, tree), conflicts }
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

/** Undefined for a folder that is left empty. */
async function folderWith(
  repository: Repository,
  tree: string,
  files: FileVersions,
): Promise<string | undefined> {
  const entries = new Map(await readTree(repository, tree))
  const inFolders = new Map<BytePath, FileVersions>()
  for (const [name, entry] of files) {
    const folder = name.slice(0, name.indexOf('/') + 1)
    if (entry) for (const map of [entries, inFolders]) map.delete(folder ? folder.slice(0, -1) : `${name}/`)
    if (folder) {
      if (!inFolders.has(folder)) inFolders.set(folder, [])
      inFolders.get(folder)?.push([name.slice(folder.length), entry])
    } else if (entry) entries.set(name, entry)
    else entries.delete(name)
  }
  for (const [folder, inner] of inFolders) {
    const old = entries.get(folder)
    const id = await folderWith(repository, old ? blobOf(old) : EMPTY_TREE, inner)
    if (id) entries.set(folder, `${FOLDER} ${id}`)
    else entries.delete(folder)
  }
  return entries.size > 0 ? writeTree(repository, entries) : undefined
}

/** Returns `tree`, or the empty tree, with these files set or removed. A file replaces whatever is in its way. */
export async function treeWith(
  repository: Repository,
  tree: string | undefined,
  files: FileVersions,
): Promise<string> {
  const removalsFirst = [...files.filter(([, entry]) => !entry), ...files.filter(([, entry]) => entry)]
  const id = await folderWith(repository, requireTreeId(tree ?? EMPTY_TREE), removalsFirst)
  return id === undefined ? EMPTY_TREE : keepObject(repository, id)
}
