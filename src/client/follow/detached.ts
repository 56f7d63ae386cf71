/** The processes that keep runs going in the background, each recorded under `WAGGLE_HOME`. */
import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { hashOf } from '../../adapters/hash.js'
import type { Store } from '../../adapters/store/store.js'
import { codeOf } from '../../domain/errors.js'
import { birthOf, isAlive, ProcessId, terminate } from '../../temporal/process.js'

const FOLDER = 'detached'
/** Enough for the steps under way to stop, and for a notify command to end. */
const PAUSE_WITHIN_MS = 20_000

const keeperSchema = z.object({
  runId: z.string(),
  log: z.string(),
  /** Whether it needs the embedded server. */
  embedded: z.boolean(),
  process: ProcessId,
})
export type DetachedProcess = z.infer<typeof keeperSchema>

const entryOf = (store: Store, runId: string) => store.entry(`${FOLDER}/${hashOf(runId)}`, keeperSchema)

export async function keeperOf(store: Store, runId: string): Promise<DetachedProcess | undefined> {
  const keeper = await entryOf(store, runId).read()
  return keeper && (await isAlive(keeper.process)) ? keeper : undefined
}

/** Records this process as a run's keeper, unless the run has one. Gives the one that stands. */
export async function becomeKeeper(
  store: Store,
  run: Omit<DetachedProcess, 'process'>,
): Promise<DetachedProcess> {
  const mine = { ...run, process: { pid: process.pid, birth: (await birthOf(process.pid)) ?? '' } }
  const entry = entryOf(store, run.runId)
  if (await entry.create(mine)) return mine
  const other = await keeperOf(store, run.runId)
  if (!other) await entry.write(mine)
  return other ?? mine
}

export const unregister = (store: Store, { runId }: DetachedProcess): Promise<void> =>
  entryOf(store, runId).remove()

/** Does what Ctrl-C does at a terminal, and waits until the process has gone. */
export async function pauseKeeper({ process: keeper }: DetachedProcess): Promise<void> {
  try {
    process.kill(keeper.pid, 'SIGTERM')
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error
  }
  const deadline = Date.now() + PAUSE_WITHIN_MS
  while (Date.now() < deadline && (await isAlive(keeper))) await sleep(50)
  await terminate(keeper)
}

/** Gives the ids of the runs that were paused. */
export async function pauseEmbeddedKeepers(store: Store): Promise<string[]> {
  const paused = (await store.readAll(FOLDER, keeperSchema)).map(async (keeper) => {
    if (!keeper.embedded || !(await isAlive(keeper.process))) return []
    await pauseKeeper(keeper)
    return [keeper.runId]
  })
  return (await Promise.all(paused)).flat()
}
