/** What a run keeps in the store for `diff` and `rewind`. The trees that these name are in the shadow repository. */
import { z } from 'zod'
import { backgroundSpansSchema, checkpointSchema, type Checkpoint } from '../../domain/rewind/timeline.js'
import { hashOf } from '../hash.js'
import type { RunData } from '../store/run-data.js'
import type { Store } from '../store/store.js'
import { layoutSchema } from './layout.js'
import { skippedNotice, skippedSchema } from './skipped.js'

export const changeSchema = z.object({ from: z.string(), to: z.string() })

/** A rewind that is in effect: the steps that it went from and to, and the trees before and after it, and the layout before. */
const rewindSchema = z.object({
  from: z.int(),
  to: z.int(),
  before: z.string(),
  after: z.string(),
  layout: layoutSchema.optional(),
})
export type Rewind = z.infer<typeof rewindSchema>

const rewindsSchema = z.object({
  stack: z.array(rewindSchema),
  /** Written before the folder changes. It takes effect if, and only if, that change is applied. */
  pending: z
    .object({
      id: z.string(),
      stack: z.array(rewindSchema),
      from: z.string().optional(),
      to: z.string().optional(),
      layout: layoutSchema.optional(),
    })
    .optional(),
})

export function rewindRecords(store: Store, uid: string) {
  const run = `runs/${uid}`
  return {
    checkpoint: ({ head, call }: Pick<Checkpoint, 'head' | 'call'>) =>
      store.entry(`${run}/checkpoints/${head}.${call}`, checkpointSchema),
    checkpoints: () => store.readAll(`${run}/checkpoints`, checkpointSchema),
    background: store.entry(`${run}/background`, backgroundSpansSchema),
    /** What a call of an isolated run changed in its copy. */
    changeInCopy: (head: string, index: number) =>
      store.entry(`${run}/changes-in-copy/${head}.${index}`, changeSchema),
    /** The reason for the first failed checkpoint. */
    failure: store.entry(`${run}/checkpoint-fault`, z.string()),
    /** The workspace's modes and empty folders, before the run changed it. */
    layout: store.entry(`${run}/layout`, layoutSchema),
    skippedFile: (path: string) => store.entry(`${run}/skipped/${hashOf(path)}`, skippedSchema),
    skipped: () => store.readAll(`${run}/skipped`, skippedSchema),
    /** The plan's file after a planning turn. No snapshot holds it. */
    draft: (head: string) => store.entry(`${run}/drafts/${head}`, z.string()),
    rewinds: store.entry(`${run}/rewinds`, rewindsSchema),
  }
}

/**
 * A file's change is recorded before it is made, and the call's result shows that it was. Where a crash left no result,
 * the file tells. Undefined if it is as it was.
 */
export async function settledWrite(
  checkpoint: Checkpoint,
  data: RunData,
  workspace: { entryAt(name: string): Promise<string | undefined> },
): Promise<Checkpoint | undefined> {
  const { file, head, call } = checkpoint
  if (!file || file.wasMade !== undefined || (await data.result(head, Number(call)).read())) return checkpoint
  const found = await workspace.entryAt(file.name).catch(() => 'unreadable')
  return found === file.before
    ? undefined
    : { ...checkpoint, file: { ...file, wasMade: found === file.after } }
}

const MAX_NOTICES = 10

export const failureNotice = (cause: string): string =>
  `The run goes on, but with no checkpoint to rewind to. ${cause}`

/** What a run's checkpoints lack. */
export async function checkpointNotices(store: Store, uid: string): Promise<string[]> {
  const records = rewindRecords(store, uid)
  const [failure, skipped] = await Promise.all([records.failure.read(), records.skipped()])
  const more = skipped.length - MAX_NOTICES
  return [
    ...(failure === undefined ? [] : [failureNotice(failure)]),
    ...skipped.slice(0, MAX_NOTICES).map(skippedNotice),
    ...(more > 0 ? [`Checkpoints leave out ${more} more.`] : []),
  ]
}
