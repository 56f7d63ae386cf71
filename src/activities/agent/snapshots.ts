/** A run's snapshots of the user's folder. */
import { LRUCache } from 'lru-cache'
import { isSessionFolder, type Shadow } from '../../adapters/checkpoints/index.js'
import { failureNotice, rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { isDiskFull } from '../../adapters/fs/disk-space.js'
import { keyedLimit } from '../../adapters/keyed-limit.js'
import { warmUpDuring } from '../../adapters/running-steps.js'
import { requireWorkspace } from '../../adapters/workspace/folders.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { messageOf, StepError } from '../../domain/errors.js'
import type { Snapshot } from '../../domain/rewind/timeline.js'
import type { Step } from '../step/context.js'
import { noteSkipped, shadowFor } from '../shared/checkpoints.js'

/** By run, once this process has taken a snapshot for it. */
const shadows = new LRUCache<string, Shadow>({ max: 256, ttl: 15 * 60_000, updateAgeOnGet: true })
/** The runs whose files this process has begun to read while the model was thinking. */
const startedEarly = new LRUCache<string, true>({ max: 256 })

export const openedShadow = ({ uid }: Step): Shadow | undefined => shadows.get(uid)

/** A folder's snapshots and recorded writes take turns, so that their times tell which snapshot holds which write. */
export const withSnapshotLock = keyedLimit()

let lastTime = 0
/** Never the same twice. */
export const nextTime = (): number => (lastTime = Math.max(Date.now(), lastTime + 0.001))

const takeSnapshot = (root: string, step: Step, since?: Snapshot) =>
  withSnapshotLock(root, async () => {
    const known = shadows.get(step.uid)
    const shadow = known ?? (await shadowFor(root, step))
    const { tree, skipped } = await shadow.checkpoint(since?.tree)
    const at = nextTime()
    if (!known) await rewindRecords(step.store, step.uid).layout.once(() => shadow.layout(tree))
    shadows.set(step.uid, shadow)
    return { tree, at, skipped }
  })

/** Undefined if checkpoints cannot be made. The run continues, with one notice. */
export async function unlessCheckpointsFail<Result>(
  root: string,
  step: Step,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await work()
  } catch (error) {
    shadows.delete(step.uid)
    // Park on errors that the user can fix, since changes made without a snapshot could never be rewound.
    requireWorkspace(root)
    if (error instanceof StepError || isDiskFull(error)) throw error
    const { failure } = rewindRecords(step.store, step.uid)
    const cause = step.redact(messageOf(error))
    if ((await failure.read()) === undefined && (await failure.create(cause)))
      step.emit({ type: 'notice', message: failureNotice(cause) })
    return undefined
  }
}

export const trySnapshot = (root: string, step: Step, since?: Snapshot): Promise<Snapshot | undefined> =>
  unlessCheckpointsFail(root, step, async () => {
    const { skipped, ...snapshot } = await takeSnapshot(root, step, since)
    await noteSkipped(skipped, step)
    return snapshot
  })

/** The run's shadow repository, once its first snapshot is taken. */
export async function shadowAfterFirstSnapshot(root: string, step: Step): Promise<Shadow | undefined> {
  if (!(await withSnapshotLock(root, () => Promise.resolve(shadows.has(step.uid)))))
    await trySnapshot(root, step)
  return shadows.get(step.uid)
}

/**
 * A run's first snapshot reads every file, so it starts while the model thinks, and may outlast the reply. The first call
 * that writes may come hours later. It builds on this one, and records the modes and reports any failure itself.
 */
export async function snapshotWhileThinking<Reply>(
  { access, workspace: { root, copy } }: AgentSpec,
  step: Step,
  thinking: Promise<Reply>,
): Promise<Reply> {
  // On a shared queue, the workspace may be on another machine.
  if (access !== 'write' || copy || step.membership || shadows.has(step.uid) || startedEarly.has(step.uid))
    return thinking
  return warmUpDuring(thinking, step.lifetime().worker, async (signal) => {
    startedEarly.set(step.uid, true)
    if (await isSessionFolder(root, step.env)) return
    await withSnapshotLock(root, async () => (await shadowFor(root, step)).checkpoint(undefined, signal))
  })
}
