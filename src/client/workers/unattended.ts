/**
 * Marks the runs that should go on with nobody attending: one that was answered while it had no worker, and one that
 * `serve` was working on. To Temporal these look like a run that a person paused with Ctrl-C.
 */
import { z } from 'zod'
import { hashOf } from '../../adapters/hash.js'
import type { Env } from '../../adapters/secrets.js'
import { homeStore } from '../../adapters/store/store.js'
import { isCarriedOn } from '../../domain/run/unattended.js'
import type { ClientContext } from '../context.js'

const FOLDER = 'unattended'

const markSchema = z.object({ runId: z.string(), uid: z.string().optional(), at: z.number() })

const entryOf = (env: Env, runId: string) => homeStore(env).entry(`${FOLDER}/${hashOf(runId)}`, markSchema)

// A mark that cannot be changed, as on a full disk, must not fail the reply or the run.
export const markUnattended = (env: Env, { runId, uid }: { runId: string; uid?: string }): Promise<void> =>
  entryOf(env, runId)
    .write({ runId, uid, at: Date.now() })
    .catch(() => undefined)

export const unmarkUnattended = (env: Env, runId: string): Promise<void> =>
  entryOf(env, runId)
    .remove()
    .catch(() => undefined)

export const unattendedRuns = (env: Env) => homeStore(env).readAll(FOLDER, markSchema)

/** For a worker that runs no steps. It handles the signals of every run on its queue, whoever sent them. */
export async function markingUnattended<Result>(
  { env, bus }: ClientContext,
  queue: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const marks: Promise<void>[] = []
  const stopListening = bus.listenToChanges((runId, change) => {
    if (change.queue === queue && isCarriedOn(change))
      marks.push(markUnattended(env, { runId, uid: change.after.uid }))
  })
  return work().finally(async () => {
    stopListening()
    await Promise.all(marks)
  })
}
