/** Opens, updates and removes the working copy of an isolated run. `root` is the user's folder. */
import { randomUUID } from 'node:crypto'
import type { SessionFolder, Shadow, TreeDiff } from '../../adapters/checkpoints/index.js'
import {
  holdsPlan,
  isolationRecord,
  releaseCopy,
  takeOverCopy,
} from '../../adapters/checkpoints/isolation.js'
import { writeAtomically } from '../../adapters/fs/atomic.js'
import { deletePlanFile, planFile, readPlanFile } from '../../adapters/workspace/plan-file.js'
import { LEAVES_OUT_WORK, TAKES_UP_WORK } from '../../domain/agent/isolation.js'
import { conflictFailure, type SessionFailure } from '../../domain/project/session/outcome.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { isMounted } from '../checks/runner.js'
import { shadowFor } from '../shared/checkpoints.js'
import type { Step } from '../step/context.js'

export async function copyOf(root: string, step: Step) {
  const shadow = await shadowFor(root, step)
  const { key, runId } = await isolationRecord(step.store, step.uid).require()
  return { shadow, key, runId, folder: shadow.sessionFolder(key) }
}

/** Repeats an earlier turn's change in a new copy. False if it conflicts with what the folder holds now. */
async function repeatChange(shadow: Shadow, folder: SessionFolder, { from, to }: TreeDiff): Promise<boolean> {
  const base = await folder.base()
  const { tree, conflicts } = await shadow.merge({ base: from, ours: to, theirs: base })
  if (conflicts.length > 0) return false
  await shadow.apply({ id: randomUUID(), from: base, to: tree, folder: folder.path })
  return true
}

async function movePlan(from: string, to: string): Promise<void> {
  const plan = await readPlanFile(from)
  if (!plan) return
  await writeAtomically(await planFile(to), plan.text)
  await deletePlanFile(from)
}

interface OpenCopy {
  root: string
  runId: string
  /** The uid of the run whose conversation this one continues. */
  after?: string
  /** The run starts from the plan's file. That is in the user's folder, unless the run before was isolated too. */
  takesPlan?: boolean
}

export async function openCopy(
  { root, runId, after, takesPlan }: OpenCopy,
  step: Step,
): Promise<{ workspace: WorkspaceRef; notice?: string }> {
  const { store, uid } = step
  const shadow = await shadowFor(root, step)
  const earlier =
    after === undefined ? undefined : await takeOverCopy({ store, shadow }, after, { runId, uid })
  // The key's last part names the copy's folder.
  const { key = `${uid}/${runId}`, inherited } = earlier ?? {}
  const folder = shadow.sessionFolder(key)
  const { path } = folder
  await isolationRecord(store, uid).create({ runId, key, path, inherited })

  const { workspace, fresh } = await folder.open({ mounted: isMounted(step), keep: holdsPlan(path) })
  if (!fresh) await folder.catchUp()
  if (takesPlan && !earlier) await movePlan(root, path)
  if (!inherited) return { workspace }
  const hasIt = !fresh || (await repeatChange(shadow, folder, inherited))
  return { workspace, notice: hasIt ? TAKES_UP_WORK : LEAVES_OUT_WORK }
}

/** Merges the user's folder into the copy. `base` is that folder's tree. */
export async function catchUpCopy(
  { root }: { root: string },
  step: Step,
): Promise<{ base: string; conflict?: SessionFailure }> {
  const { base, conflicts } = await (await copyOf(root, step)).folder.catchUp()
  return { base, conflict: conflictFailure(conflicts) }
}

/** Removes the copy, unless it holds work that has not landed. */
export async function closeCopy({ root }: { root: string }, step: Step): Promise<void> {
  const shadow = await shadowFor(root, step)
  await shadow.removeCheckCopies()
  await releaseCopy({ store: step.store, shadow }, step.uid)
}
