/**
 * Marks the runs that should go on with nobody attending: one that was answered while it had no worker, and one that
 * `serve` was working on. To Temporal these look like a run that a person paused with Ctrl-C.
 */
import { z } from 'zod'
import { hashOf } from '../../adapters/hash.js'
import type { Env } from '../../adapters/secrets.js'
import { homeStore } from '../../adapters/store/store.js'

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
