/** Restores a run's files to a given step, or undoes the last rewind. */
import { randomUUID } from 'node:crypto'
import type { Change, TreeDiff } from '../../adapters/checkpoints/index.js'
import { rewindRecords, type Rewind } from '../../adapters/checkpoints/run-records.js'
import type { Store } from '../../adapters/store/store.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import {
  backgroundWarnings,
  rewindWarnings,
  changesToApply,
  type RewindRange,
  type TreeRef,
} from '../../domain/rewind/timeline.js'
import { oneLine } from '../../domain/text.js'
import type { ClientContext } from '../context.js'
import type { RunHistory } from './history.js'
import { changesOf } from './others.js'
import { updateSessionRows, sessionNotices } from './sessions.js'

export type ClashChoice = 'keep' | 'restore'
/** A function is called for each clashing file. If it returns undefined for any, no file is changed. */
export type OnClash =
  ClashChoice | ((path: string) => ClashChoice | undefined | Promise<ClashChoice | undefined>)

export interface Rewound {
  runId: string
  /** With `needs_input`, nothing has changed: `clashes` need a choice. */
  status: 'complete' | 'needs_input'
  /** The step that the files are at. */
  step: number
  files: Change[]
  /** The files in which your changes overlap the run's. */
  clashes: string[]
  notices: string[]
  /** The command that undoes this rewind. */
  undo?: string
}

export const NOT_RESTORED_NOTICE =
  'Ignored files, and whatever commands did outside the folder, are not restored.'

const nothingLanded = ({ from, to }: RewindRange): string =>
  `The run did not land, so your folder holds none of its work. A follow-up now starts ${to < from ? 'without' : 'with'} that work.`

export const currentStep = (stack: Rewind[], { steps, checkpoints }: RunHistory): number =>
  stack.at(-1)?.to ?? Math.max(steps.length, Math.min(checkpoints.length, 1))

/** Commits the pending rewind if its files were applied, or else drops it. Returns the rewinds in effect. */
async function resolvePendingRewind(store: Store, history: RunHistory): Promise<Rewind[]> {
  const { rewinds } = rewindRecords(store, history.uid)
  const { stack, pending } = (await rewinds.read()) ?? { stack: [] }
  if (!pending) return stack
  const { id, from, to, layout } = pending
  const isApplied = await history.shadow.wasApplied(id)
  if (isApplied && layout && from && to) await history.shadow.restoreLayout(layout, { from, to })
  const current = isApplied ? pending.stack : stack
  await updateSessionRows(history, { from: currentStep(stack, history), to: currentStep(current, history) })
  await rewinds.write({ stack: current })
  return current
}

/** A tool call that was killed and never resumed has no closing snapshot, so take one of the folder now. */
async function closeSpans(store: Store, { uid, checkpoints, shadow }: RunHistory): Promise<void> {
  for (const checkpoint of checkpoints) {
    // `wasMade` was inferred from the file, which the rewind will change, so it is saved now.
    if (checkpoint.file?.wasMade !== undefined)
      await rewindRecords(store, uid).checkpoint(checkpoint).write(checkpoint)
    const open = checkpoint.spans?.find(({ after }) => !after)
    if (!open) continue
    open.after = { tree: (await shadow.checkpoint(open.before.tree)).tree, at: Date.now() }
    open.closedBy = 'rewind'
    await rewindRecords(store, uid).checkpoint(checkpoint).write(checkpoint)
  }
  // A background process that was killed, or that still runs, has no closing snapshot either.
  const { background } = rewindRecords(store, uid)
  const spans = (await background.read()) ?? []
  const open = spans.find(({ after }) => !after)
  if (!open) return
  open.after = { tree: (await shadow.checkpoint(open.before.tree)).tree, at: Date.now() }
  await background.write(spans)
}

/** The clashing files to overwrite, or undefined if one of them has no choice. */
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

async function restore(
  context: ClientContext,
  history: RunHistory,
  target: number | 'undo',
  onClash: OnClash | undefined,
): Promise<Rewound> {
  const { view, uid, shadow, checkpoints } = history
  const { runId } = view
  const { store } = context
  const stack = await resolvePendingRewind(store, history)
  const undone = target === 'undo' ? stack.at(-1) : undefined
  const to = target === 'undo' ? undone?.from : target
  if (to === undefined) throw new WaggleError(`Run ${runId} has no rewind to undo.`)
  const range = { from: currentStep(stack, history), to }
  const unchanged = { runId, step: range.from, files: [], clashes: [] }
  if (range.from === to)
    return { ...unchanged, status: 'complete', notices: [`The files were at step ${to} already.`] }

  await closeSpans(store, history)
  const changes = undone ? [] : changesToApply(await changesOf(context, history), range)
  const diffs: TreeDiff<TreeRef>[] = undone ? [{ from: undone.after, to: undone.before }] : changes
  const warnings = undone
    ? []
    : [...history.notices, ...rewindWarnings(checkpoints, range), ...backgroundWarnings(changes)]
  if (view.isolated && checkpoints.length === 0) warnings.push(nothingLanded(range))
  const replay = await shadow.replay(diffs, history.skipped)
  const { clashes, from: before } = replay
  const restored = await chooseRestored(clashes, onClash)
  if (!restored) return { ...unchanged, status: 'needs_input', clashes, notices: warnings }

  const after = await replay.settle(restored)
  const pending = {
    id: randomUUID(),
    stack: undone
      ? stack.slice(0, -1)
      : [...stack, { ...range, before, after, layout: await shadow.layout(before) }],
    ...{ from: before, to: after },
    layout: undone
      ? undone.layout
      : to < range.from
        ? await rewindRecords(store, uid).layout.read()
        : undefined,
  }
  await rewindRecords(store, uid).rewinds.write({ stack, pending })
  const { clashes: blocked } = await shadow.apply({ id: pending.id, from: before, to: after })
  await resolvePendingRewind(store, history)
  if (blocked.length > 0) {
    throw new WaggleError(
      `Nothing was changed, since ${oneLine(blocked.join(', '), 300)} was edited during the rewind, or ignored files block its path. Move those away, and try again.`,
      { code: 'conflict' },
    )
  }
  return {
    runId,
    status: 'complete',
    step: to,
    files: await shadow.changes(before, after),
    clashes,
    notices: [...warnings, ...sessionNotices(history, range), ...(undone ? [] : [NOT_RESTORED_NOTICE])],
    undo: undone ? undefined : commands.undoRewind(runId),
  }
}

export const restoreFiles: typeof restore = (context, history, target, onClash) =>
  history.shadow.withLock('rewind', () => restore(context, history, target, onClash))
