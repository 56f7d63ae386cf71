import { mkdir } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { entryAt } from './disk.js'
import { joinRecords, type BytePath, splitRecords } from './names.js'
import type { Repository } from './repository.js'
import { type Scanned, scanWorkspace } from './scanner.js'
import { type TreeEntry, editsBetween, namesIn, treeWith } from './trees.js'

const isGitignore = (name: BytePath): boolean => posix.basename(name) === '.gitignore'

async function ignoredIn(repository: Repository, tree: string, names: BytePath[]): Promise<BytePath[]> {
  const { git } = repository
  const rules = (await namesIn(repository, tree)).filter(isGitignore)
  return repository.locked('rules', async (scratch) => {
    const cwd = join(scratch, 'rules')
    const options = { cwd, env: { GIT_WORK_TREE: cwd, GIT_INDEX_FILE: join(scratch, 'index') } }
    await mkdir(cwd)
    await git(['read-tree', tree], options)
    await git(['checkout-index', '-z', '--stdin'], { ...options, input: joinRecords(rules) })
    const input = joinRecords(names.map((name) => `./${name}`))
    const found = await git(['check-ignore', '--no-index', '-z', '--stdin'], {
      ...options,
      input,
      mayFail: true,
    })
    return splitRecords(found.output).map((name) => name.slice(2))
  })
}

/**
 * Makes a snapshot comparable with `before`. A file that a change to .gitignore stops ignoring
 * must not look new, or a rewind would delete it. One that it starts ignoring must not look deleted.
 */
async function corrected(repository: Repository, before: string, tree: string): Promise<string> {
  const edits = await editsBetween(repository, before, tree)
  if (!edits.some(({ name }) => isGitignore(name))) return tree

  const added = edits.filter((edit) => !edit.before).map(({ name }) => name)
  const wasIgnored = await ignoredIn(repository, before, added)
  const corrections = wasIgnored.map((name): [BytePath, TreeEntry | undefined] => [name, undefined])
  for (const edit of edits)
    if (!edit.after && (await entryAt(repository.root, edit.name).catch(() => 'unreadable')))
      corrections.push([edit.name, edit.before])
  return treeWith(repository, tree, corrections)
}

/** A snapshot of the workspace without its large files, to compare with `before` if that is given. */
export async function checkpoint(repository: Repository, before?: string): Promise<Scanned> {
  const { tree, skipped } = await scanWorkspace(repository)
  return { tree: before === undefined ? tree : await corrected(repository, before, tree), skipped }
}
