/** What this home and the server know of each run. Changes nothing. */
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

/** What a claim and a conversation have in common. */
const pointerSchema = z.object({
  runId: z.string(),
  uid: z.string(),
  continues: z.object({ uid: z.string() }).optional(),
})
type Pointer = z.infer<typeof pointerSchema> & { key: string }

interface Traces {
  uid: string
  hasData: boolean
  origin?: Origin
  /** Claims and conversations that name it. */
  pointers: Pointer[]
  /** The top-level workflow, with one for each time that it continued as new. */
  executions: WorkflowExecutionInfo[]
}
export type SurveyedRun = KnownRun & Traces

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi
// A uid becomes a path, and anyone can write a memo.
const uidSchema = z.guid()

async function readPointers(store: Store): Promise<Pointer[]> {
  const keysIn = async (folder: string) => (await store.blobs.list(folder)).map((name) => `${folder}/${name}`)
  const claims = await Promise.all((await keysIn('claims')).map(keysIn))
  const pointers = []
  for (const key of [...(await keysIn('conversations')), ...claims.flat()]) {
    const pointer = await store.entry(key, pointerSchema).read()
    if (pointer) pointers.push({ ...pointer, key })
  }
  return pointers
}

async function findTraces(server: Server, store: Store): Promise<Traces[]> {
  const found = new Map<string, Traces>()
  const of = (uid: string): Traces => {
    const traces = found.get(uid) ?? { uid, hasData: false, pointers: [], executions: [] }
    found.set(uid, traces)
    return traces
  }
  for (const uid of await store.blobs.list('runs')) of(uid).hasData = true
  for (const uid of await store.blobs.list(ORIGINS)) of(uid).origin = await originEntry(store, uid).read()
  for (const pointer of await readPointers(store)) of(pointer.uid).pointers.push(pointer)
  for await (const execution of listRoots(server))
    of(uidSchema.safeParse(execution.memo?.uid).data ?? execution.runId).executions.push(execution)
  return [...found.values()].filter(({ uid }) => uidSchema.safeParse(uid).success)
}

/** A run that continues or forks another names it in its input, whatever the field. */
async function uidsInInput(server: Server, store: Store, workflowId: string, hasData: boolean) {
  const input = await inputOf(server, store, workflowId).catch((error: unknown) => {
    // A run of another store keeps a long input there, and needs nothing from this one.
    if (hasData || !(error instanceof StepError) || error.retry) throw error
    return ''
  })
  return JSON.stringify(input ?? '').match(UUID) ?? []
}

async function endOf(store: Store, { uid, executions, origin }: Traces): Promise<Date> {
  const closings = executions.map(({ closeTime = new Date() }) => closeTime.getTime())
  if (closings.length > 0) return new Date(Math.max(...closings))
  const lastStep = await store.blobs.measure(`runs/${uid}/steps`)
  return new Date(Math.max(lastStep.changedAt, origin ? Date.parse(origin.at) : 0))
}

async function judge(
  server: Server,
  store: Store,
  namespaceId: string | undefined,
  traces: Traces,
): Promise<SurveyedRun> {
  const { uid, hasData, origin, pointers, executions } = traces
  const runId = executions[0]?.workflowId ?? origin?.runId ?? pointers[0]?.runId
  const wasHere = executions.length > 0 || (namespaceId !== undefined && origin?.namespaceId === namespaceId)
  // Lists lag, so the workflow itself is asked. One that has not yet set its memo shows only in the list.
  const isOpen =
    runId !== undefined &&
    ((await isLive(server, { runId, uid })) ||
      executions.some((each) => each.runId === uid && each.status.name === 'RUNNING'))
  const state = isOpen ? 'live' : wasHere ? 'finished' : 'unproved'

  // A run copies the conversation as it starts. If it never did, the conversation goes on from the earlier run.
  const continued = pointers.flatMap(({ continues }) => continues?.uid ?? [])
  const hasOwnCopy =
    state === 'finished' && continued.length > 0 && (await runData(store, uid).agent('main').read())
  const folders = [origin?.workspace, ...executions.map(({ memo }) => memo?.workspace)]
  return {
    ...traces,
    runId,
    state,
    endedAt: state === 'finished' ? await endOf(store, traces) : undefined,
    isOurs: server.embedded || hasData || origin !== undefined || pointers.length > 0,
    isCondemned: origin?.isCondemned === true,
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
  return pLimit(8).map(await findTraces(server, store), (traces) => judge(server, store, namespaceId, traces))
}
