/** Makes a series of changes over again, file by file and three ways, on files that others have changed too. */
import { join } from 'node:path'
import { coveredNames } from './ignore-rules.js'
import { entryAt } from './disk.js'
import { lineOf } from './git.js'
import { type Name, parentsOf, textOf } from './names.js'
import type { Repository } from './repository.js'
import { snapshot } from './snapshot.js'
import { blobOf, editsBetween, type Entry, LINK, modeOf, treeWith, unpack } from './trees.js'

export interface TreeDiff {
  from: string
  to: string
  /** Its changes need a decision, as clashes do. */
  unsure?: boolean
}

export interface Replay {
  /** The workspace as it is now. */
  from: string
  clashes: string[]
  /** The tree with the changes made. A file that clashes stays as it is, unless it is to be restored. */
  settle(restored: string[]): Promise<string>
}

type Version = Entry | undefined
type History = { before: Version; after: Version; unsure?: boolean }[]
const CLASH = Symbol('clash')

async function historiesOf(repository: Repository, legs: TreeDiff[]): Promise<Map<Name, History>> {
  const histories = new Map<Name, History>()
  for (const { from, to, unsure } of legs) {
    for (const { name, before, after } of await editsBetween(repository, from, to))
      histories.set(name, [...(histories.get(name) ?? []), { before, after, unsure }])
  }
  return histories
}

function mergeFile(repository: Repository, ours: Entry, base: Entry, theirs: Entry) {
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

async function follow(repository: Repository, start: Version, history: History) {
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

/** The new files that have a file where their folder would be, or a folder in their place. */
function blocked(present: Name[], changes: Map<Name, Version>): Name[] {
  const staying = new Set(present.filter((name) => !changes.has(name) || changes.get(name)))
  const folders = new Set([...staying].flatMap(parentsOf))
  return [...changes.keys()].filter(
    (name) => changes.get(name) && (folders.has(name) || parentsOf(name).some((each) => staying.has(each))),
  )
}

export async function replayOnWorkspace(repository: Repository, legs: TreeDiff[]): Promise<Replay> {
  const { root } = repository
  const histories = await historiesOf(repository, legs)
  const present: Name[] = []
  const current = new Map<Name, Version>()
  // A file that the run changed may be ignored by now.
  const from = await snapshot(repository, root, async (scratch) => {
    const names = new Set(await coveredNames(repository, root, scratch))
    for (const name of histories.keys()) {
      const entry = await entryAt(root, name)
      if (entry === undefined || entry === 'special') continue
      current.set(name, entry)
      names.add(name)
    }
    for (const name of names) present.push(name)
    return present
  })

  const changes = new Map<Name, Version>()
  const clashes = new Map<Name, Version>()
  for (const [name, history] of histories) {
    const version = await follow(repository, current.get(name), history)
    if (version === CLASH) clashes.set(name, history.at(-1)?.after)
    else changes.set(name, version)
  }
  for (const name of blocked(present, changes)) {
    clashes.set(name, changes.get(name))
    changes.delete(name)
  }
  return {
    from,
    clashes: [...clashes.keys()].map(textOf).sort(),
    settle: (restored) =>
      treeWith(repository, from, [
        ...changes,
        ...[...clashes].filter(([name]) => restored.includes(textOf(name))),
      ]),
  }
}

/** The legs as one change, without what others changed between them wherever that can be taken apart. */
export async function netChange(repository: Repository, legs: TreeDiff[]): Promise<TreeDiff> {
  const first = new Map<Name, Version>()
  const last = new Map<Name, Version>()
  for (const [name, history] of await historiesOf(repository, legs)) {
    const version = await follow(repository, history[0]?.before, history)
    first.set(name, history[0]?.before)
    last.set(name, version === CLASH ? history.at(-1)?.after : version)
  }
  return {
    from: await treeWith(repository, undefined, [...first]),
    to: await treeWith(repository, undefined, [...last]),
  }
}
