/** Collects what the store and the server know about each run. Changes nothing. */
import type { WorkflowExecutionInfo } from '@temporalio/client'
import pLimit from 'p-limit'
import { z } from 'zod'
import { runData } from '../../adapters/store/run-data.js'
import type { Store } from '../../adapters/store/store.js'
import { StepError } from '../../domain/errors.js'
import { inputOf } from '../../temporal/payloads.js'
import type { KnownRun } from './choose.js'
import { originEntry, ORIGINS, type Origin } from '../../temporal/origins.js'
import type { Server } from '../../temporal/index.js'
import { isLive, listRoots } from '../../temporal/workflows.js'

/** A store entry that points to a run: a claim on a folder, a conversation, or a folder's last turn. */
const pointerSchema = z.object({
  runId: z.string(),
  uid: z.string(),
  continues: z.object({ uid: z.string() }).optional(),
})
type Pointer = z.infer<typeof pointerSchema> & { key: string }

interface RunRecords {
  uid: string
  hasData: boolean
  origin?: Origin
  /** Claims and conversations that name it. */
  pointers: Pointer[]
  /** The root workflow's executions. Each continue-as-new adds one. */
  executions: WorkflowExecutionInfo[]
}
export type SurveyedRun = KnownRun & RunRecords

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi
// A uid is used in paths, and any Temporal client can write a memo, so it is validated.
const uidSchema = z.guid()

async function readPointers(store: Store): Promise<Pointer[]> {
  const keysIn = async (folder: string) => (await store.blobs.list(folder)).map((name) => `${folder}/${name}`)
  const claims = await Promise.all((await keysIn('claims')).map(keysIn))
  const pointers = []
  const conversations = await Promise.all(['conversations', 'last-turns'].map(keysIn))
  for (const key of [...conversations, ...claims].flat()) {
    const pointer = await store.entry(key, pointerSchema).read()
    if (pointer) pointers.push({ ...pointer, key })
  }
  return pointers
}

async function findRecords(server: Server, store: Store): Promise<RunRecords[]> {
  const found = new Map<string, RunRecords>()
  const recordsOf = (uid: string): RunRecords => {
    const records = found.get(uid) ?? { uid, hasData: false, pointers: [], executions: [] }
    found.set(uid, records)
    return records
  }
  for (const uid of await store.blobs.list('runs')) recordsOf(uid).hasData = true
  for (const uid of await store.blobs.list(ORIGINS))
    recordsOf(uid).origin = await originEntry(store, uid).read()
  for (const pointer of await readPointers(store)) recordsOf(pointer.uid).pointers.push(pointer)
  for await (const execution of listRoots(server))
    recordsOf(uidSchema.safeParse(execution.memo?.uid).data ?? execution.runId).executions.push(execution)
  return [...found.values()].filter(({ uid }) => uidSchema.safeParse(uid).success)
}

/** Finds the runs that this one continues or forks, by taking every UUID in its input. */
async function uidsInInput(server: Server, store: Store, workflowId: string, hasData: boolean) {
  const input = await inputOf(server, store, workflowId).catch((error: unknown) => {
    // A large input that is in another store cannot be read here. Such a run needs nothing from this store.
    if (hasData || !(error instanceof StepError) || error.retry) throw error
    return ''
  })
  return JSON.stringify(input ?? '').match(UUID) ?? []
}

async function endTimeOf(store: Store, { uid, executions, origin }: RunRecords): Promise<Date> {
  const closeTimes = executions.map(({ closeTime = new Date() }) => closeTime.getTime())
  if (closeTimes.length > 0) return new Date(Math.max(...closeTimes))
  const lastStep = await store.blobs.measure(`runs/${uid}/steps`)
  return new Date(Math.max(lastStep.changedAt, origin ? Date.parse(origin.at) : 0))
}

async function surveyRun(
  server: Server,
  store: Store,
  namespaceId: string | undefined,
  records: RunRecords,
): Promise<SurveyedRun> {
  const { uid, hasData, origin, pointers, executions } = records
  const runId = executions[0]?.workflowId ?? origin?.runId ?? pointers[0]?.runId
  const ranOnThisServer =
    executions.length > 0 || (namespaceId !== undefined && origin?.namespaceId === namespaceId)
  // Temporal's list lags, so describe the workflow too. One that has no memo yet is found only in the list.
  const isOpen =
    runId !== undefined &&
    ((await isLive(server, { runId, uid })) ||
      executions.some((each) => each.runId === uid && each.status.name === 'RUNNING'))
  const state = isOpen ? 'live' : ranOnThisServer ? 'finished' : 'unknown'

  // A run copies the earlier transcript when it starts. Until it has, its conversation needs the earlier run.
  const continued = pointers.flatMap(({ continues }) => continues?.uid ?? [])
  const hasOwnCopy =
    state === 'finished' && continued.length > 0 && (await runData(store, uid).agent('main').read())
  const folders = [origin?.workspace, ...executions.map(({ memo }) => memo?.workspace)]
  return {
    ...records,
    runId,
    state,
    endedAt: state === 'finished' ? await endTimeOf(store, records) : undefined,
    isOurs: server.embedded || hasData || origin !== undefined || pointers.length > 0,
    isPartlyRemoved: origin?.isCondemned === true,
    folders: [...new Set(folders.filter((folder) => typeof folder === 'string'))],
    needs: [
      ...(hasOwnCopy ? [] : continued),
      ...(isOpen ? await uidsInInput(server, store, runId, hasData) : []),
    ],
  }
}

export async function surveyRuns(
  server: Server,
  store: Store,
  namespaceId: string | undefined,
): Promise<SurveyedRun[]> {
  return pLimit(8).map(await findRecords(server, store), (records) =>
    surveyRun(server, store, namespaceId, records),
  )
}
