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
import { executorHomes } from '../../adapters/executors/record.js'
import { outputsFolder } from '../../adapters/workspace/folders.js'
import { codeOf, messageOf, WaggleError } from '../../domain/errors.js'
import { pruneCopy } from '../runs/isolated.js'
import { chooseRuns, type Selection } from './choose.js'
import { filesAt, foldersUsedOnlyBy, type SharedFolders } from './folders.js'
import { namespaceIdOf, originEntry } from '../../temporal/origins.js'
import { surveyRuns, type SurveyedRun } from './survey.js'
import type { Server } from '../../temporal/index.js'

export interface Pruned {
  removed: {
    runId: string
    endedAt?: Date
    /** Counts child workflows too. 0 if the server's retention had already deleted them. */
    workflows: number
    bytes: number
    scratch: SharedFolders['scratch']
  }[]
  kept: { runId: string; reason: string }[]
  /** Scratch workspaces that were kept, since they hold research or a project. */
  keptFolders: string[]
  /** How many runs have data in this store and may still be live on another server. */
  unproved: number
  /** Freed in the store and under WAGGLE_HOME. */
  bytes: number
}

const GRPC_NOT_FOUND = 5

const IDS_PER_QUERY = 100

/** Deepest first: if `prune` is killed midway, the remaining workflows can still be found from the root. */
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
      { code: 'setup' },
    )
  }
}

/** Claims and conversations come first, so that none points to a partly removed run. */
function keysToRemove({ uid, runId = uid, pointers }: SurveyedRun, others: SurveyedRun[]): string[] {
  // Runs that reused an id share one payloads folder.
  const payloads = payloadsFolder(runId)
  const isShared = others.some((other) => payloadsFolder(other.runId ?? other.uid) === payloads)
  return [...pointers.map(({ key }) => key), `runs/${uid}`, ...(isShared ? [] : [payloads])]
}

const pathsToRemove = ({ uid }: SurveyedRun, { temp, scratch }: SharedFolders, env: Env): string[] => [
  outputsFolder(env, uid),
  executorHomes(env, uid),
  ...temp,
  ...scratch.map(({ path }) => path),
]

export async function prune(
  server: Server,
  { store, env }: { store: Store; env: Env },
  { dryRun = false, ...selection }: Selection & { dryRun?: boolean },
): Promise<Pruned> {
  const namespaceId = await namespaceIdOf(server)
  const writeOrigin = (
    { uid, runId = uid, folders, endedAt = new Date() }: SurveyedRun,
    isPartlyRemoved: boolean,
  ) =>
    originEntry(store, uid).write({
      uid,
      runId,
      namespaceId,
      workspace: folders[0],
      at: endedAt.toISOString(),
      isCondemned: isPartlyRemoved,
    })

  const runs = await surveyRuns(server, store, namespaceId)
  const { toRemove, toKeep, needed } = chooseRuns(runs, selection)
  const pruned: Pruned = {
    removed: [],
    kept: needed.map(({ run, neededBy }) => ({
      runId: run.runId ?? run.uid,
      reason: `${neededBy.runId ?? neededBy.uid} continues or forks it`,
    })),
    keptFolders: [],
    unproved: runs.filter(({ state, hasData }) => state === 'unknown' && hasData).length,
    bytes: 0,
  }

  const removedUids: string[] = []
  toRemove.sort((a, b) => Number(a.endedAt) - Number(b.endedAt))
  for (let run = toRemove.shift(); run; run = toRemove.shift()) {
    const { uid, runId = uid, endedAt } = run
    const children = await descendantsOf(server, run.executions)
    const workflows = [...children, ...run.executions]
    if (children.some(({ status }) => status.name === 'RUNNING')) {
      pruned.kept.push({ runId, reason: 'one of its child workflows is still running' })
      toKeep.push(run)
      continue
    }
    const copy = await pruneCopy({ store, env }, run, dryRun)
    if (copy !== undefined) {
      pruned.kept.push({ runId, reason: `its work has not landed. Continue it, or delete ${copy}` })
      toKeep.push(run)
      continue
    }
    const folders = await foldersUsedOnlyBy(run, [...toKeep, ...toRemove], env)
    const keys = keysToRemove(run, [...toKeep, ...toRemove])
    const paths = pathsToRemove(run, folders, env)
    removedUids.push(uid)
    const checkpoints = await Promise.all(
      run.folders.map((root) => checkpointsLeftBy(root, removedUids, env)),
    )
    const sizes = await Promise.all([
      ...keys.map((key) => store.blobs.measure(key)),
      ...[...paths, ...checkpoints.flat()].map(filesAt),
    ])
    const bytes = sizes.flat().reduce((sum, each) => sum + each.bytes, 0)
    if (!dryRun) {
      // The origin record is written first and removed last, so the next `prune` can finish if this one is killed.
      await writeOrigin(run, true)
      for (const key of keys) await store.blobs.remove(key)
      for (const path of paths) await removePath(path)
      for (const root of run.folders) await releaseCheckpoints(root, uid, env)
      for (const workflow of workflows) await deleteWorkflow(server, workflow)
      const claims = run.pointers.filter(({ key }) => key.startsWith('claims/'))
      // Only a store on disk leaves empty folders behind.
      for (const path of claims.map(({ key }) => store.blobs.locate(key)).filter(isAbsolute))
        await rmdir(dirname(path)).catch(() => undefined)
      await originEntry(store, uid).remove()
    }
    pruned.removed.push({ runId, endedAt, workflows: workflows.length, bytes, scratch: folders.scratch })
    pruned.keptFolders.push(...folders.kept)
    pruned.bytes += bytes
  }

  // A run that another Temporal client started has no origin record. Write one before retention deletes the run.
  const withoutOrigin = toKeep.filter((run) => run.isOurs && run.executions.length > 0 && !run.origin)
  if (!dryRun) for (const run of withoutOrigin) await writeOrigin(run, false)
  return pruned
}
