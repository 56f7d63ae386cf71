/** What the store keeps about a conversation. Each turn is a run, and the records lie with that run's data. */
import { z } from 'zod'
import { hashOf } from '../hash.js'
import type { Store } from './store.js'

/** `isNamed` is set if the user chose the id. */
const runSchema = z.object({ runId: z.string(), uid: z.uuid(), isNamed: z.boolean() })

export function turnRecords(store: Store, uid: string) {
  return {
    /** The next turn. It is written before that run starts, so two senders start one run. */
    followUp: store.entry(`runs/${uid}/follow-up`, runSchema),
    /** Set to the turn's number of steps when the user takes the whole turn back. */
    takenBack: store.entry(`runs/${uid}/taken-back`, z.int()),
    /** What the next turn must be told about rewinds since this one ended. */
    rewindNotices: store.entry(`runs/${uid}/rewind-notices`, z.array(z.string())),
  }
}

const lastTurnSchema = z.object({
  runId: z.string(),
  uid: z.string(),
  task: z.string(),
  startedAt: z.string(),
})
export type LastTurn = z.infer<typeof lastTurnSchema>

/** The latest plain run that was started in a folder. */
export const lastTurnIn = (store: Store, root: string) =>
  store.entry(`last-turns/${hashOf(root)}`, lastTurnSchema)
