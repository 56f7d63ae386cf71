/** Removes finished runs from the server, the store and WAGGLE_HOME. */
import { execFile } from 'node:child_process'
import { rm, rmdir } from 'node:fs/promises'
import { dirname, isAbsolute } from 'node:path'
import { promisify } from 'node:util'
import type { WorkflowExecutionInfo } from '@temporalio/client'
import { checkpointsLeftBy, releaseCheckpoints } from '../../adapters/checkpoints/index.js'
import type { Env } from '../../adapters/secrets.js'
import { payloadsFolder } from '../../adapters/store/payloads.js'
import type { Store } from '../../adapters/store/store.js'
import { outputsFolder } from '../../adapters/workspace/folders.js'
import { codeOf, messageOf, WaggleError } from '../../domain/errors.js'
import { chooseRuns, type Selection } from './choose.js'
import { filesAt, foldersLeftBy, type SharedFolders } from './folders.js'
import { namespaceIdOf, originEntry } from '../../temporal/origins.js'
import { surveyRuns, type SurveyedRun } from './survey.js'
import type { Server } from '../../temporal/index.js'

export interface Pruned {
  removed: {
    runId: string
    endedAt?: Date
    /** With its children. 0 where the server had let them go already. */
    workflows: number
    bytes: number
    scratch: SharedFolders['scratch']
  }[]
  kept: { runId: string; reason: string }[]
  /** Scratch workspaces that outlast their runs. */
  keptFolders: string[]
  /** How many runs have data here that this server cannot prove finished. */
  unproved: number
  /** Freed in the store and under WAGGLE_HOME. */
  bytes: number
}

const GRPC_NOT_FOUND = 5

const IDS_PER_QUERY = 100

/** The deepest come first, so that whatever a killed `prune` leaves can still be found from the root. */
async function descendantsOf(
  server: Server,
  parents: WorkflowExecutionInfo[],
): Promise<WorkflowExecutionInfo[]> {
  if (parents.length === 0) return []
  const children = []
  for (let from = 0; from < parents.length; from += IDS_PER_QUERY) {
    const ids = parents.slice(from, from + IDS_PER_QUERY).map(({ runId }) => `'${runId}'`)
    for await (const child of server.memos.list({ query: `ParentRunId IN (${ids.join(', ')})` }))
      children.push(child)
  }
  return [...(await descendantsOf(server, children)), ...children]
}

async function deleteWorkflow({ client, namespace }: Server, { workflowId, runId }: WorkflowExecutionInfo) {
  try {
    await client.workflowService.deleteWorkflowExecution({
      namespace,
      workflowExecution: { workflowId, runId },
    })
  } catch (error) {
    if (codeOf(error) !== GRPC_NOT_FOUND) throw error
  }
}

async function removePath(path: string): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true })
  try {
    // Go's module cache makes its folders read-only.
    await remove().catch(() => promisify(execFile)('chmod', ['-R', 'u+rwX', path]).then(remove))
  } catch (error) {
    throw new WaggleError(
      `${path} cannot be removed (${messageOf(error)}). Remove it yourself, then prune again.`,
    )
  }
}

/** Conversations come first, so that none leads to a run that is half gone. */
function keysOf({ uid, runId = uid, pointers }: SurveyedRun, others: SurveyedRun[]): string[] {
  // Runs that have had one id share their payloads.
  const payloads = payloadsFolder(runId)
  const isShared = others.some((other) => payloadsFolder(other.runId ?? other.uid) === payloads)
  return [...pointers.map(({ key }) => key), `runs/${uid}`, ...(isShared ? [] : [payloads])]
}

const pathsOf = ({ uid }: SurveyedRun, { temp, scratch }: SharedFolders, env: Env): string[] => [
  outputsFolder(env, uid),
  ...temp,
  ...scratch.map(({ path }) => path),
]

export async function prune(
  server: Server,
  { store, env }: { store: Store; env: Env },
  { dryRun = false, ...selection }: Selection & { dryRun?: boolean },
): Promise<Pruned> {
  const namespaceId = await namespaceIdOf(server)
  const note = ({ uid, runId = uid, folders, endedAt = new Date() }: SurveyedRun, isCondemned: boolean) =>
    originEntry(store, uid).write({
      uid,
      runId,
      namespaceId,
      workspace: folders[0],
      at: endedAt.toISOString(),
      isCondemned,
    })

  const runs = await surveyRuns(server, store, namespaceId)
  const { going, staying, needed } = chooseRuns(runs, selection)
  const pruned: Pruned = {
    removed: [],
    kept: needed.map(({ run, by }) => ({
      runId: run.runId ?? run.uid,
      reason: `${by.runId ?? by.uid} goes on from it`,
    })),
    keptFolders: [],
    unproved: runs.filter(({ state, hasData }) => state === 'unproved' && hasData).length,
    bytes: 0,
  }

  const gone: string[] = []
  going.sort((a, b) => Number(a.endedAt) - Number(b.endedAt))
  for (let run = going.shift(); run; run = going.shift()) {
    const { uid, runId = uid, endedAt } = run
    const children = await descendantsOf(server, run.executions)
    const family = [...children, ...run.executions]
    if (children.some(({ status }) => status.name === 'RUNNING')) {
      pruned.kept.push({ runId, reason: 'a part of it is still ending' })
      staying.push(run)
      continue
    }
    const folders = await foldersLeftBy(run, [...staying, ...going], env)
    const keys = keysOf(run, [...staying, ...going])
    const paths = pathsOf(run, folders, env)
    gone.push(uid)
    const checkpoints = await Promise.all(run.folders.map((root) => checkpointsLeftBy(root, gone, env)))
    const sizes = await Promise.all([
      ...keys.map((key) => store.blobs.measure(key)),
      ...[...paths, ...checkpoints.flat()].map(filesAt),
    ])
    const bytes = sizes.flat().reduce((sum, each) => sum + each.bytes, 0)
    if (!dryRun) {
      // The note is written first and removed last, so the next `prune` finishes one that was killed.
      await note(run, true)
      for (const key of keys) await store.blobs.remove(key)
      for (const path of paths) await removePath(path)
      for (const root of run.folders) await releaseCheckpoints(root, uid, env)
      for (const workflow of family) await deleteWorkflow(server, workflow)
      const claims = run.pointers.filter(({ key }) => key.startsWith('claims/'))
      // A bucket has no empty folders.
      for (const path of claims.map(({ key }) => store.blobs.locate(key)).filter(isAbsolute))
        await rmdir(dirname(path)).catch(() => undefined)
      await originEntry(store, uid).remove()
    }
    pruned.removed.push({ runId, endedAt, workflows: family.length, bytes, scratch: folders.scratch })
    pruned.keptFolders.push(...folders.lasting)
    pruned.bytes += bytes
  }

  // A run that another client started has no note yet, and the server will forget it in time.
  const unnoted = staying.filter((run) => run.isOurs && run.executions.length > 0 && !run.origin)
  if (!dryRun) for (const run of unnoted) await note(run, false)
  return pruned
}
