/** What a run stores of an outside agent, so that its work can go on in a new process. */
import { join } from 'node:path'
import { z } from 'zod'
import { snapshotSchema } from '../../domain/rewind/timeline.js'
import { waggleHome } from '../fs/paths.js'
import { hashOf } from '../hash.js'
import type { Env } from '../secrets.js'
import type { Store } from '../store/store.js'

const sessionSchema = z.object({
  executor: z.string(),
  id: z.string(),
  /** The step whose prompt held the instructions. Until that step is stored, the session may not have them. */
  briefedAt: z.string(),
  /** The step of the latest prompt. */
  promptedAt: z.string(),
  /** The part of its reported cost that the steps hold. */
  cost: z.number(),
})

/** The snapshot since which the folder's changes are not yet given to a step, and the steps that may have made them. */
const openSpanSchema = z.object({ before: snapshotSchema, heads: z.array(z.string()) })

export function executorRecords(store: Store, uid: string, agent: string) {
  const key = `runs/${uid}/executors/${hashOf(agent)}`
  return {
    session: store.entry(`${key}.session`, sessionSchema),
    openSpan: store.entry(`${key}.span`, openSpanSchema),
    /** How often it has crashed or failed. A step counts only its own tries, and a restarted agent begins a new step. */
    failures: store.entry(`${key}.failures`, z.int()),
    /** A call that the user approved after its agent had stopped. It is allowed once when it is made again. */
    approved: store.entry(`${key}.approved`, z.string()),
  }
}

/** The folder with the homes of a run's outside agents, in which they keep their sessions. */
export const executorHomes = (env: Env, uid: string): string => join(waggleHome(env), 'executors', uid)
