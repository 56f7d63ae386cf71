/** Decides which runs to remove. Pure. */
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'

export interface KnownRun {
  uid: string
  runId?: string
  /** `unknown`: it has data in this store but is not this server's, so it may be live on another. */
  state: 'live' | 'finished' | 'unknown'
  endedAt?: Date
  /** False for a run on a shared server that has no data in this store. */
  isOurs: boolean
  /** An earlier `prune` was killed while removing it. */
  isPartlyRemoved: boolean
  /** The folders that it worked in. */
  folders: string[]
  /** The uids of the earlier runs that it may still read. */
  needs: string[]
}

export interface Selection {
  /** If empty, every run that `isOurs`. */
  runIds: string[]
  endedBefore?: Date
}

function requireFinished(runId: string, runs: KnownRun[]): void {
  const states = runs.filter((run) => run.runId === runId).map(({ state }) => state)
  if (states.includes('live'))
    throw new WaggleError(`Run ${runId} is still live. Cancel it first.`, {
      code: 'conflict',
      next: commands.cancel(runId),
    })
  if (!states.includes('finished'))
    throw new WaggleError(`There is no run ${JSON.stringify(runId)} on this server. Check the id.`, {
      code: 'not_found',
      next: commands.list,
    })
}

export function chooseRuns<Run extends KnownRun>(runs: Run[], { runIds, endedBefore }: Selection) {
  for (const runId of runIds) requireFinished(runId, runs)
  const isSelected = ({ runId = '', isOurs }: Run) => (runIds.length > 0 ? runIds.includes(runId) : isOurs)
  const isOld = ({ endedAt, isPartlyRemoved }: Run) =>
    isPartlyRemoved || endedBefore === undefined || (endedAt !== undefined && endedAt <= endedBefore)
  const toRemove = new Map(
    runs
      .filter((run) => run.state === 'finished' && isSelected(run) && isOld(run))
      .map((run) => [run.uid, run]),
  )

  const needed: { run: Run; neededBy: Run }[] = []
  const toKeep = runs.filter(({ uid }) => !toRemove.has(uid))
  // `toKeep` grows during this loop, so that indirect dependencies are kept too.
  for (const neededBy of toKeep) {
    for (const uid of neededBy.needs) {
      const run = toRemove.get(uid)
      if (!run) continue
      toRemove.delete(uid)
      toKeep.push(run)
      needed.push({ run, neededBy })
    }
  }
  return { toRemove: [...toRemove.values()], toKeep, needed }
}
