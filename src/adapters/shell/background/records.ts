/** Processes live in a worker's memory. Their records are in the store, so that an agent learns of those that died with it. */
import { hasEnded, processRecordSchema, type ProcessRecord } from '../../../domain/agent/processes.js'
import { codeOf } from '../../../domain/errors.js'
import { hashOf } from '../../hash.js'
import type { Store } from '../../store/store.js'
import { isTopLevel, ownedBy, ownerOf, type AgentRef } from './registry.js'

/** The planner and the executor of a run share one folder, since a follow-up may pass through both. */
const folderOf = (ref: AgentRef): string =>
  `runs/${ref.uid}/processes/${isTopLevel(ref) ? 'top' : hashOf(ref.agent)}`

export const saveRecord = (store: Store, ref: AgentRef, record: ProcessRecord): Promise<void> =>
  store.entry(`${folderOf(ref)}/${record.id}`, processRecordSchema).write(record)

/** For a process that is not in this worker's memory. On a shared queue, another worker may have it. */
function mayRunElsewhere({ worker }: ProcessRecord, host: string | undefined): boolean {
  if (host === undefined) return false
  if (worker.host !== host) return true
  try {
    return worker.pid !== process.pid && process.kill(worker.pid, 0)
  } catch (error) {
    return codeOf(error) === 'EPERM'
  }
}

/** All of an agent's processes, oldest first. `host` is this worker's, on a shared queue. */
export async function currentRecords(
  store: Store,
  ref: AgentRef,
  host: string | undefined,
): Promise<ProcessRecord[]> {
  // Memory first: a process leaves it only after its end is stored.
  const here = ownedBy(ownerOf(ref)).map(({ record }) => record)
  const others = (await store.readAll(folderOf(ref), processRecordSchema)).filter(({ id }) =>
    here.every((each) => each.id !== id),
  )
  for (const record of others) {
    if (hasEnded(record) || mayRunElsewhere(record, host)) continue
    record.stopped = 'worker'
    // Workers on other hosts cannot find this out.
    await saveRecord(store, ref, record)
  }
  return [...others, ...here].sort((a, b) => a.id - b.id)
}

/** Gives a follow-up the records of the run that it continues. Whatever that run still had, and is not held, ended with it. */
export async function inheritRecords(store: Store, earlierUid: string, ref: AgentRef): Promise<void> {
  const records = await store.readAll(folderOf({ ...ref, uid: earlierUid }), processRecordSchema)
  const held = ownedBy(ownerOf(ref)).map(({ record }) => record)
  await Promise.all(
    [...records.filter(({ id }) => held.every((each) => each.id !== id)), ...held].map((record) =>
      saveRecord(
        store,
        ref,
        hasEnded(record) || held.includes(record) ? record : { ...record, stopped: 'worker' },
      ),
    ),
  )
}
