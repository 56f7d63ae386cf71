/** What a run keeps in the store for `diff` and `rewind`. The trees that these name are in the shadow repository. */
import { z } from 'zod'
import { checkpointSchema, type Checkpoint } from '../../domain/rewind/timeline.js'
import type { Store } from '../store/store.js'

/** A rewind that is in effect: the steps that it went from and to, and the trees before and after it. */
const rewindSchema = z.object({ from: z.int(), to: z.int(), before: z.string(), after: z.string() })
export type Rewind = z.infer<typeof rewindSchema>

const rewindsSchema = z.object({
  stack: z.array(rewindSchema),
  /** Written before the folder changes. It takes effect if, and only if, that change is applied. */
  pending: z.object({ id: z.string(), stack: z.array(rewindSchema) }).optional(),
})

export function rewindRecords(store: Store, uid: string) {
  const run = `runs/${uid}`
  return {
    checkpoint: ({ head, call }: Pick<Checkpoint, 'head' | 'call'>) =>
      store.entry(`${run}/checkpoints/${head}.${call}`, checkpointSchema),
    checkpoints: () => store.readAll(`${run}/checkpoints`, checkpointSchema),
    /** The reason for the first failed checkpoint. */
    fault: store.entry(`${run}/checkpoint-fault`, z.string()),
    /** The plan's file after a planning turn. No snapshot holds it. */
    draft: (head: string) => store.entry(`${run}/drafts/${head}`, z.string()),
    rewinds: store.entry(`${run}/rewinds`, rewindsSchema),
  }
}
