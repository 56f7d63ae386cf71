/** Reapplies a series of diffs to files that others may have changed too, with a three-way merge for each file. */
import { join } from 'node:path'
import type { TreeRef } from '../../domain/rewind/timeline.js'
import { snapshotPaths } from './ignore-rules.js'
import { entryAt } from './disk.js'
import { lineOf } from './git.js'
import { type BytePath, parentsOf, fromBytePath } from './names.js'
import type { Repository } from './repository.js'
import { snapshot } from './snapshot.js'
import { blobOf, editsBetween, type TreeEntry, LINK, modeOf, treeWith, unpack } from './trees.js'

export interface TreeDiff<Tree = string> {
  from: Tree
  to: Tree
  /** Treat its changes as clashes, which a person must decide. */
  unsure?: boolean
  /** The same, for these files alone: someone else changed them. */
  others?: string[]
}

export interface Replay {
  /** The workspace as it is now. */
  from: string
  clashes: string[]
  /** The tree with the changes made. A file that clashes stays as it is, unless it is to be restored. */
  settle(restored: string[]): Promise<string>
}

type Version = TreeEntry | undefined
type History = { before: Version; after: Version; unsure?: boolean }[]
const CLASH = Symbol('clash')

async function historiesOf(
  repository: Repository,
  diffs: TreeDiff<TreeRef>[],
  except: string[],
): Promise<Map<BytePath, History>> {
  const histories = new Map<BytePath, History>()
  for (const { from, to, unsure, others } of diffs) {
    const theirs = new Set(others)
    for (const { name, before, after } of await editsBetween(repository, from, to)) {
      const edit = { before, after, unsure: unsure === true || theirs.has(fromBytePath(name)) }
      if (!except.includes(fromBytePath(name))) histories.set(name, [...(histories.get(name) ?? []), edit])
    }
  }
  return histories
}

function mergeFile(repository: Repository, ours: TreeEntry, base: TreeEntry, theirs: TreeEntry) {
  const { git } = repository
  const mode = modeOf(modeOf(base) === modeOf(theirs) ? ours : theirs)
  if (blobOf(base) === blobOf(theirs)) return `${mode} ${blobOf(ours)}`
  if (blobOf(base) === blobOf(ours)) return `${mode} ${blobOf(theirs)}`
  return repository.locked('merge', async (scratch) => {
    const sides = [ours, base, theirs]
    const fileOf = await unpack(repository, sides, join(scratch, 'sides'))
    const { output, ok } = await git(['merge-file', '--stdout', ...sides.map(fileOf)], { mayFail: true })
    return ok ? `${mode} ${lineOf(await git(['hash-object', '-w', '--stdin'], { input: output }))}` : CLASH
  })
}

async function replayFile(repository: Repository, start: Version, history: History) {
  const end = history.at(-1)?.after
  let current = start
  for (const { before, after, unsure } of history) {
    if (current === after) continue
    let next: Version | typeof CLASH = CLASH
    if (!unsure && current === before) next = after
    else if (!unsure && current && before && after && ![current, before, after].map(modeOf).includes(LINK))
      next = await mergeFile(repository, current, before, after)
    // The user may have put the file back already.
    if (next === CLASH) return start === end ? end : CLASH
    current = next
  }
  return current
}

/** The new files that cannot be created: a file is where their folder would be, or a folder has their name. */
function blocked(present: BytePath[], changes: Map<BytePath, Version>): BytePath[] {
  const remaining = new Set(present.filter((name) => !changes.has(name) || changes.get(name)))
  const folders = new Set([...remaining].flatMap(parentsOf))
  return [...changes.keys()].filter(
    (name) => changes.get(name) && (folders.has(name) || parentsOf(name).some((each) => remaining.has(each))),
  )
}

export async function replayOnWorkspace(
  repository: Repository,
  diffs: TreeDiff<TreeRef>[],
  except: string[],
): Promise<Replay> {
  const { root } = repository
  const histories = await historiesOf(repository, diffs, except)
  const present: BytePath[] = []
  const current = new Map<BytePath, Version>()
  // A file that the run changed may be ignored by now.
  const listFiles = async (scratch: string) => {
    const names = new Set(await snapshotPaths(repository, root, scratch))
    for (const name of histories.keys()) {
      const entry = await entryAt(root, name)
      if (entry === undefined || entry === 'special') continue
      current.set(name, entry)
      names.add(name)
    }
    for (const name of names) present.push(name)
    return present
  }
  const from = await snapshot(repository, root, { listFiles, isLimited: (name) => !histories.has(name) })

  const changes = new Map<BytePath, Version>()
  const clashes = new Map<BytePath, Version>()
  for (const [name, history] of histories) {
    const version = await replayFile(repository, current.get(name), history)
    if (version === CLASH) clashes.set(name, history.at(-1)?.after)
    else changes.set(name, version)
  }
  for (const name of blocked(present, changes)) {
    clashes.set(name, changes.get(name))
    changes.delete(name)
  }
  return {
    from,
    clashes: [...clashes.keys()].map(fromBytePath).sort(),
    settle: (restored) =>
      treeWith(repository, from, [
        ...changes,
        ...[...clashes].filter(([name]) => restored.includes(fromBytePath(name))),
      ]),
  }
}

/** Combines the diffs into one. Changes that others made between them are left out wherever they can be separated. */
export async function netChange(
  repository: Repository,
  diffs: TreeDiff<TreeRef>[],
  except: string[],
): Promise<TreeDiff> {
  const first = new Map<BytePath, Version>()
  const last = new Map<BytePath, Version>()
  for (const [name, all] of await historiesOf(repository, diffs, except)) {
    const history = all.filter(({ unsure }) => !unsure)
    const version = await replayFile(repository, history[0]?.before, history)
    first.set(name, history[0]?.before)
    last.set(name, version === CLASH ? history.at(-1)?.after : version)
  }
  return {
    from: await treeWith(repository, undefined, [...first]),
    to: await treeWith(repository, undefined, [...last]),
  }
}
