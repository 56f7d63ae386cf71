/** Decides which runs go. Pure. */
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'

export interface KnownRun {
  uid: string
  runId?: string
  /** `unproved`: it has left data here, and may be live on another server. */
  state: 'live' | 'finished' | 'unproved'
  endedAt?: Date
  /** False for the run of another home, on a server that is shared. */
  isOurs: boolean
  isCondemned: boolean
  /** The folders that it worked in. */
  folders: string[]
  /** The uids of the earlier runs that it may still read. */
  needs: string[]
}

export interface Selection {
  /** With none, every run of this home. */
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
  const isAskedFor = ({ runId = '', isOurs }: Run) => (runIds.length > 0 ? runIds.includes(runId) : isOurs)
  const isOld = ({ endedAt, isCondemned }: Run) =>
    isCondemned || endedBefore === undefined || (endedAt !== undefined && endedAt <= endedBefore)
  const going = new Map(
    runs
      .filter((run) => run.state === 'finished' && isAskedFor(run) && isOld(run))
      .map((run) => [run.uid, run]),
  )

  const needed: { run: Run; by: Run }[] = []
  const staying = runs.filter(({ uid }) => !going.has(uid))
  // The list grows as it is read, since a run that is needed has needs too.
  for (const by of staying) {
    for (const uid of by.needs) {
      const run = going.get(uid)
      if (!run) continue
      going.delete(uid)
      staying.push(run)
      needed.push({ run, by })
    }
  }
  return { going: [...going.values()], staying, needed }
}
