/** Works out which changes to a folder a run made, and which step made each. */
import { z } from 'zod'

export const snapshotSchema = z.object({ tree: z.string(), at: z.number() })
export type Snapshot = z.infer<typeof snapshotSchema>

/** Snapshots of the folder before and after one attempt at a call. `after` is absent until the call ends. */
const callSpanSchema = z.object({
  before: snapshotSchema,
  after: snapshotSchema.optional(),
  /** Set if the call's end was never recorded, so that `after` was taken later, on a resume or a rewind. */
  closedBy: z.enum(['resume', 'rewind']).optional(),
  /** Set if an outside agent was running, and had no call in progress. */
  isBetweenCalls: z.literal(true).optional(),
})
export type CallSpan = z.infer<typeof callSpanSchema>

/** The times in which a background process ran. A span has no `after` while one still runs, or if its worker was killed. */
export const backgroundSpansSchema = z.array(callSpanSchema.pick({ before: true, after: true }))
export interface Background {
  spans: z.infer<typeof backgroundSpansSchema>
  lastStep: number
}

/** The one file that a file tool changed. It is stored before the write. A version is git's mode, a space and a blob's id. */
const fileChangeSchema = z.object({
  /** One character for each byte. */
  name: z.string(),
  before: z.string().optional(),
  after: z.string(),
  at: z.number(),
  /** Set once a crash has left the call with no result: whether the file was found as the call would leave it. */
  wasMade: z.boolean().optional(),
})
export type FileChange = z.infer<typeof fileChangeSchema>

export const checkpointSchema = z.object({
  agent: z.string(),
  head: z.string(),
  /** The index of a call, the landing of a project's session, or a plain run's checks. */
  call: z.union([z.int(), z.enum(['landing', 'check'])]),
  /** Absent, so that an older Waggle refuses the record, where there is a `file`. */
  spans: z.array(callSpanSchema).optional(),
  file: fileChangeSchema.optional(),
  committed: z.boolean().optional(),
  /** Set for the landing of a session that was completed already. */
  isRepair: z.boolean().optional(),
})
export type Checkpoint = z.infer<typeof checkpointSchema>
export type NumberedCheckpoint = Checkpoint & { step: number }

/** A tree, or one with some files set or removed. With no `tree`, there are only those files. */
export type TreeRef = string | { tree?: string; files: [name: string, version: string | undefined][] }

export const treesOf = ({ name, before, after }: FileChange): { from: TreeRef; to: TreeRef } => ({
  from: { files: [[name, before]] },
  to: { files: [[name, after]] },
})

export interface TreeChange {
  from: TreeRef
  to: TreeRef
  /**
   * The steps that were running. The change is attributed to the last, so that a rewind leaves nothing of a
   * later step. For a change between calls, it is the step that came next.
   */
  steps: number[]
  /** True if the change may have been made by the user. */
  unsure: boolean
  /** It was made between calls, while a background process ran. */
  isBetweenCalls?: true
  /** The times of its two snapshots. */
  during: [number, number]
  /** A file tool made it, so nobody else had a part in it. */
  isExact?: true
}

type SnapshotChange = TreeChange & { from: string; to: string }

/** Takes the file tools' changes out of a change between two snapshots. Each part has the time by which it is ordered. */
function without(files: FileChange[], whole: SnapshotChange): [number, TreeChange][] {
  const [start, end] = whole.during
  const within = files.filter(({ at }) => start <= at && at < end)
  // A file that stopped being ignored meanwhile is in neither snapshot, and would look new though it is the user's.
  const change = within.some(({ name }) => /(^|\/)\.gitignore$/.test(name))
    ? { ...whole, unsure: true }
    : whole
  const parts: [number, TreeChange][] = []
  const versions = new Map<string, string | undefined>()
  let from: TreeRef = change.from
  for (const { name, before, after, at } of within) {
    parts.push([at, { ...change, from, to: { tree: change.from, files: [...versions.set(name, before)] } }])
    from = { tree: change.from, files: [...versions.set(name, after)] }
  }
  return from === change.to ? [] : [...parts, [end, { ...change, from }]]
}

/** The run's changes, oldest first. */
export function treeChangesOf(
  checkpoints: NumberedCheckpoint[],
  background: Background = { spans: [], lastStep: 0 },
): TreeChange[] {
  const writes = checkpoints
    .flatMap(({ file, step }) => (file ? [{ ...file, step }] : []))
    .sort((a, b) => a.at - b.at)
  const exact = writes.map((file): [number, TreeChange] => [
    file.at,
    {
      ...treesOf(file),
      steps: [file.step],
      unsure: file.wasMade === false,
      during: [file.at, file.at],
      isExact: true,
    },
  ])
  const made = writes.filter(({ wasMade }) => wasMade !== false)
  return [...snapshotChangesOf(checkpoints, background).flatMap((change) => without(made, change)), ...exact]
    .sort(([a], [b]) => a - b)
    .map(([, change]) => change)
}

/** Overlapping calls are split at each snapshot, so that no change counts twice. */
function snapshotChangesOf(checkpoints: NumberedCheckpoint[], background: Background): SnapshotChange[] {
  const spans = checkpoints.flatMap(({ step, call, spans: callSpans = [] }) =>
    callSpans.flatMap(({ after, ...span }) => (after ? [{ ...span, after, step, call }] : [])),
  )
  if (spans.some(({ call }) => call === 'landing')) {
    return spans
      .sort((a, b) => a.after.at - b.after.at)
      .map(({ before, after, step }) => ({
        from: before.tree,
        to: after.tree,
        steps: [step],
        unsure: false,
        during: [before.at, after.at],
      }))
  }
  const snapshots = [...spans, ...background.spans]
    .flatMap(({ before, after }) => (after ? [before, after] : []))
    .sort((a, b) => a.at - b.at)
  return snapshots.flatMap((from, index): SnapshotChange[] => {
    const to = snapshots[index + 1]
    if (!to) return []
    const covers = ({ before, after }: CallSpan) => after && before.at <= from.at && to.at <= after.at
    const change: Omit<SnapshotChange, 'steps' | 'unsure'> = {
      from: from.tree,
      to: to.tree,
      during: [from.at, to.at],
    }
    const running = spans.filter(covers)
    if (running.length === 0) {
      if (!background.spans.some(covers)) return []
      const later = spans.filter(({ before }) => before.at >= to.at).map(({ step }) => step)
      return [
        { ...change, steps: [Math.min(background.lastStep, ...later)], unsure: true, isBetweenCalls: true },
      ]
    }
    const steps = [...new Set(running.map(({ step }) => step))].sort((a, b) => a - b)
    if (running.every(({ isBetweenCalls }) => isBetweenCalls))
      return [{ ...change, steps, unsure: true, isBetweenCalls: true }]
    const unsure = running.every(({ closedBy }) => closedBy === 'rewind')
    return [{ ...change, steps, unsure }]
  })
}

/** The step that the files are at, and the step to move them to. Either may be the later one. */
export interface RewindRange {
  from: number
  to: number
}

export const crossesStep = ({ from, to }: RewindRange, step: number): boolean => step > from !== step > to

/** The changes to make, in order. */
export function changesToApply<Change extends TreeChange>(changes: Change[], range: RewindRange): Change[] {
  const crossed = changes.filter(({ steps }) => crossesStep(range, Math.max(...steps)))
  return range.to > range.from
    ? crossed
    : crossed.reverse().map((change) => ({ ...change, from: change.to, to: change.from }))
}

const notSeenToEnd = (step: number): string =>
  `Step ${step} was not seen to end, so its changes cannot be told from yours.`

/** Warnings for steps whose changes the checkpoints cannot identify exactly. */
export function rewindWarnings(checkpoints: NumberedCheckpoint[], range: RewindRange): string[] {
  const overlapping = treeChangesOf(checkpoints)
    .filter(({ steps }) => Math.min(...steps) <= range.to && Math.max(...steps) > range.to)
    .map(
      ({ steps }) =>
        `Steps ${steps.join(' and ')} ran at the same time, so what changed meanwhile is rewound as one.`,
    )
  const interrupted = checkpoints
    .filter(({ step }) => crossesStep(range, step))
    .flatMap(({ step, spans = [], file }) => [
      ...(file?.wasMade === false ? [notSeenToEnd(step)] : []),
      ...spans.flatMap(({ after, closedBy }) => {
        if (after && !closedBy) return []
        return closedBy === 'resume'
          ? `A crash cut step ${step} short, so all that changed until the run was resumed counts as that step's.`
          : notSeenToEnd(step)
      }),
    ])
  return [...new Set([...overlapping, ...interrupted])]
}

export const backgroundWarnings = (changes: TreeChange[]): string[] =>
  changes.some(({ isBetweenCalls }) => isBetweenCalls)
    ? [
        'Files changed between calls while a background process or an outside agent ran, so those changes may be its or yours. A diff leaves them out, and a rewind asks.',
      ]
    : []
