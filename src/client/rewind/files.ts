/** Takes a run's folder to another step, or back to before the last rewind. */
import { randomUUID } from 'node:crypto'
import type { Change, TreeDiff } from '../../adapters/checkpoints/index.js'
import { rewindRecords, type Rewind } from '../../adapters/checkpoints/run-records.js'
import type { Store } from '../../adapters/store/store.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { rewindWarnings, changesToApply, treeChangesOf } from '../../domain/rewind/timeline.js'
import { oneLine } from '../../domain/text.js'
import type { RunHistory } from './history.js'
import { moveRows, sessionNotices } from './sessions.js'

export type ClashChoice = 'keep' | 'restore'
/** A function is asked for each file. With no choice for one, nothing changes. */
export type OnClash =
  ClashChoice | ((path: string) => ClashChoice | undefined | Promise<ClashChoice | undefined>)

export interface Rewound {
  runId: string
  /** With `needs_input`, nothing has changed: `clashes` need a choice. */
  status: 'complete' | 'needs_input'
  /** The step that the files are at. */
  step: number
  files: Change[]
  /** The files in which your changes and the run's cannot be taken apart. */
  clashes: string[]
  notices: string[]
  /** The command that undoes this rewind. */
  undo?: string
}

const IGNORED = 'Ignored files, and whatever commands did outside the folder, are not restored.'

const stepOf = (stack: Rewind[], { steps }: RunHistory): number => stack.at(-1)?.to ?? steps.length

/** The rewinds that stand, once the last one is finished or forgotten. It may have been killed. */
async function settledStack(store: Store, history: RunHistory): Promise<Rewind[]> {
  const { rewinds } = rewindRecords(store, history.uid)
  const { stack, pending } = (await rewinds.read()) ?? { stack: [] }
  if (!pending) return stack
  const settled = (await history.shadow.wasApplied(pending.id)) ? pending.stack : stack
  await moveRows(history, { from: stepOf(stack, history), to: stepOf(settled, history) })
  await rewinds.write({ stack: settled })
  return settled
}

/** A call that was killed, and never resumed, has no snapshot of its end. The folder as it is now stands in. */
async function closeSpans(store: Store, { uid, checkpoints, shadow }: RunHistory): Promise<void> {
  for (const checkpoint of checkpoints) {
    const open = checkpoint.spans.find(({ after }) => !after)
    if (!open) continue
    open.after = { tree: await shadow.snapshotSince(open.before.tree), at: Date.now() }
    open.closedBy = 'rewind'
    await rewindRecords(store, uid).checkpoint(checkpoint).write(checkpoint)
  }
}

/** Undefined where a clash is left open. */
async function chooseRestored(
  clashes: string[],
  onClash: OnClash | undefined,
): Promise<string[] | undefined> {
  const restored: string[] = []
  for (const path of clashes) {
    const choice = typeof onClash === 'function' ? await onClash(path) : onClash
    if (choice === 'restore') restored.push(path)
    else if (choice !== 'keep') return undefined
  }
  return restored
}

async function move(
  store: Store,
  history: RunHistory,
  target: number | 'undo',
  onClash: OnClash | undefined,
): Promise<Rewound> {
  const { view, uid, shadow, checkpoints } = history
  const { runId } = view
  const stack = await settledStack(store, history)
  const undone = target === 'undo' ? stack.at(-1) : undefined
  const to = target === 'undo' ? undone?.from : target
  if (to === undefined) throw new WaggleError(`Run ${runId} has no rewind to undo.`)
  const range = { from: stepOf(stack, history), to }
  const unchanged = { runId, step: range.from, files: [], clashes: [] }
  if (range.from === to)
    return { ...unchanged, status: 'complete', notices: [`The files were at step ${to} already.`] }

  await closeSpans(store, history)
  const diffs: TreeDiff[] = undone
    ? [{ from: undone.after, to: undone.before }]
    : changesToApply(treeChangesOf(checkpoints), range)
  const warnings = undone ? [] : [...history.notices, ...rewindWarnings(checkpoints, range)]
  const replay = await shadow.replay(diffs)
  const { clashes, from: before } = replay
  const restored = await chooseRestored(clashes, onClash)
  if (!restored) return { ...unchanged, status: 'needs_input', clashes, notices: warnings }

  const after = await replay.settle(restored)
  const pending = {
    id: randomUUID(),
    stack: undone ? stack.slice(0, -1) : [...stack, { ...range, before, after }],
  }
  await rewindRecords(store, uid).rewinds.write({ stack, pending })
  const { clashes: inTheWay } = await shadow.apply({ id: pending.id, from: before, to: after })
  await settledStack(store, history)
  if (inTheWay.length > 0) {
    throw new WaggleError(
      `Nothing was changed, since ${oneLine(inTheWay.join(', '), 300)} changed just now, or has ignored files in its way. Move those away, and try again.`,
      { code: 'conflict' },
    )
  }
  return {
    runId,
    status: 'complete',
    step: to,
    files: await shadow.changes(before, after),
    clashes,
    notices: [...warnings, ...sessionNotices(history, range), ...(undone ? [] : [IGNORED])],
    undo: undone ? undefined : commands.undoRewind(runId),
  }
}

export const moveFiles: typeof move = (store, history, target, onClash) =>
  history.shadow.withLock('rewind', () => move(store, history, target, onClash))
