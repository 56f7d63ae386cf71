/** The processes that keep runs going in the background, each recorded under `WAGGLE_HOME`. */
import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { hashOf } from '../../adapters/hash.js'
import type { Env } from '../../adapters/secrets.js'
import { homeStore, type Store } from '../../adapters/store/store.js'
import { codeOf } from '../../domain/errors.js'
import { externalTarget } from '../../temporal/external.js'
import { startTimeOf, isAlive, ProcessId, terminate } from '../../temporal/process.js'

const FOLDER = 'detached'
/** Enough for the steps under way to stop, and for a notify command to end. */
const PAUSE_TIMEOUT_MS = 20_000

const detachedSchema = z.object({
  runId: z.string(),
  log: z.string(),
  /** Whether it needs the embedded server. */
  embedded: z.boolean(),
  process: ProcessId,
})
export type DetachedProcess = z.infer<typeof detachedSchema>

const entryOf = (store: Store, runId: string) => store.entry(`${FOLDER}/${hashOf(runId)}`, detachedSchema)

export async function detachedProcessOf(store: Store, runId: string): Promise<DetachedProcess | undefined> {
  const detached = await entryOf(store, runId).read()
  return detached && (await isAlive(detached.process)) ? detached : undefined
}

/** Records this process as the run's detached process. Where another is recorded, there is no `unregister`. */
export async function registerDetached(
  env: Env,
  run: Pick<DetachedProcess, 'runId' | 'log'>,
): Promise<{ recorded: DetachedProcess; unregister?: () => Promise<void> }> {
  const store = homeStore(env)
  const self = { pid: process.pid, birth: (await startTimeOf(process.pid)) ?? '' }
  const mine = { ...run, embedded: !(await externalTarget(env)), process: self }
  const entry = entryOf(store, run.runId)
  if (!(await entry.create(mine))) {
    const other = await detachedProcessOf(store, run.runId)
    if (other) return { recorded: other }
    await entry.write(mine)
  }
  return { recorded: mine, unregister: () => entry.remove() }
}

/** Does what Ctrl-C does at a terminal, and waits until the process has gone. */
export async function pauseDetached({ process: detached }: Pick<DetachedProcess, 'process'>): Promise<void> {
  try {
    process.kill(detached.pid, 'SIGTERM')
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error
  }
  const deadline = Date.now() + PAUSE_TIMEOUT_MS
  while (Date.now() < deadline && (await isAlive(detached))) await sleep(50)
  await terminate(detached)
}

/** Gives the ids of the runs that were paused. */
export async function pauseDetachedOnEmbedded(store: Store): Promise<string[]> {
  const paused = (await store.readAll(FOLDER, detachedSchema)).map(async (detached) => {
    if (!detached.embedded || !(await isAlive(detached.process))) return []
    await pauseDetached(detached)
    return [detached.runId]
  })
  return (await Promise.all(paused)).flat()
}
