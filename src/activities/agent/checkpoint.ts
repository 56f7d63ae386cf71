import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { isSessionFolder } from '../../adapters/checkpoints/index.js'
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { writeAtomically } from '../../adapters/fs/atomic.js'
import { keyedLimit } from '../../adapters/keyed-limit.js'
import { planFile, readPlanFile } from '../../adapters/workspace/plan-file.js'
import { replacePath } from '../../adapters/shell/index.js'
import { runData } from '../../adapters/store/run-data.js'
import type { RecordWrite } from '../../adapters/workspace/allowed-paths.js'
import { outsideExecutor } from '../../domain/agent/executor.js'
import type { Fork } from '../../domain/agent/input.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import type { Checkpoint, Snapshot, CallSpan } from '../../domain/rewind/timeline.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Plan } from '../../domain/run/memo.js'
import { recordingChange } from '../isolated/call-change.js'
import type { Step } from '../step/context.js'
import { shadowFor } from '../shared/checkpoints.js'
import { hasBackground, trackBackground } from './background-spans.js'
import { recordingWrite } from './file-checkpoint.js'
import { openedShadow, trySnapshot } from './snapshots.js'

interface Call {
  path: string
  head: string
  index: number
  /** Whether the tool changes no file. */
  readOnly: boolean
  recordsItsWrite?: true
  spec: AgentSpec
}

/** After this long, a call releases the folder's lock though it is still running. */
const MAX_LOCK_MS = 2000

const folderLock = keyedLimit()

/** Quick calls of parallel agents run one at a time, so each change belongs to one call. A slow call blocks no other. */
function withFolderLock<Result>(root: string, work: () => Promise<Result>): Promise<Result> {
  return new Promise((resolve) => {
    void folderLock(root, () => {
      const result = work()
      resolve(result)
      return Promise.race([result.catch(() => undefined), sleep(MAX_LOCK_MS, undefined, { ref: false })])
    })
  })
}

export async function betweenSnapshots<Result>(
  { agent, head, call, root }: Pick<Checkpoint, 'agent' | 'head' | 'call'> & { root: string },
  step: Step,
  run: () => Promise<Result>,
): Promise<Result> {
  const entry = rewindRecords(step.store, step.uid).checkpoint({ head, call })
  const saveSpans = (spans: CallSpan[]) =>
    spans.length > 0 ? entry.write({ agent, head, call, spans }) : entry.remove()
  const stored = (await entry.read())?.spans ?? []
  const ended = stored.filter(({ after }) => after)
  const killed = stored.find(({ after }) => !after)

  const before = killed?.before ?? (await trySnapshot(root, step))
  if (!before) return run()
  const track = (now: Snapshot) => trackBackground(root, now, step, () => trySnapshot(root, step, now))
  if (!killed) await Promise.all([saveSpans([...ended, { before }]), track(before)])
  try {
    return await run()
  } finally {
    const after = await trySnapshot(root, step, before)
    // With a background process, even a call that changed nothing dates the changes around it.
    const hasProcess = after && (await track(after))
    if (after?.tree === before.tree && !hasProcess) await saveSpans(ended)
    else if (after) await saveSpans([...ended, { before, after, closedBy: killed && 'resume' }])
  }
}

async function saveDraft({ head, spec }: Call, step: Step): Promise<void> {
  // A plan that cannot be read is reported when the agent has finished.
  const draft = await readPlanFile(spec.workspace.root).catch(() => undefined)
  if (draft) await rewindRecords(step.store, step.uid).draft(head).write(step.redact(draft.text))
}

/** Runs a call, unless its result is stored, and keeps a checkpoint of the files that it changed. */
export async function checkpointed<Result>(
  call: Call,
  step: Step,
  run: (recordWrite?: RecordWrite) => Promise<Result>,
): Promise<Result> {
  const { access, workspace } = call.spec
  if (access === 'read' || call.readOnly) return run()
  if (access === 'plan') return run().finally(() => saveDraft(call, step))
  // A session or an isolated run changes the user's folder only when it lands.
  if (workspace.copy) return recordingChange({ ...call, root: workspace.copy.of }, step, run)
  if (await isSessionFolder(workspace.root, step.env)) return run()
  const checkpoint = { agent: call.path, head: call.head, call: call.index, root: workspace.root }
  return withFolderLock(workspace.root, async () => {
    if (!call.recordsItsWrite) return betweenSnapshots(checkpoint, step, run)
    // A retry goes on as its first attempt began. Snapshots date what a background process changes between calls.
    const stored = await rewindRecords(step.store, step.uid).checkpoint(checkpoint).read()
    const needsSnapshots = stored ? !stored.file : await hasBackground(workspace.root, step)
    return needsSnapshots
      ? betweenSnapshots(checkpoint, step, run)
      : recordingWrite(checkpoint, stored, step, run)
  })
}

/** The files that a checkpointed call has just changed. Empty if they cannot be found. */
export async function filesChangedBy(
  { head, index, spec }: Omit<Call, 'readOnly'>,
  step: Step,
): Promise<string[]> {
  const records = rewindRecords(step.store, step.uid)
  const { copy } = spec.workspace
  const span = (await records.checkpoint({ head, call: index }).read())?.spans?.at(-1)
  const change = copy
    ? await records.changeInCopy(head, index).read()
    : span?.after && { from: span.before.tree, to: span.after.tree }
  if (!change) return []
  const shadow = copy ? await shadowFor(copy.of, step) : openedShadow(step)
  const changes = await shadow?.changes(change.from, change.to).catch(() => [])
  return (changes ?? []).map(({ path }) => join(spec.workspace.root, path))
}

/** Copies the prompt, tools and plan of the earlier run's agent to a fork. An isolated fork has its own copy, `inCopy`. */
export async function adoptAgent(
  {
    root,
    path,
    uid,
    agent,
    planHash,
    draftAt,
    inCopy,
  }: Fork & { root: string; path: string; inCopy?: WorkspaceRef },
  step: Step,
): Promise<{ plan?: Plan }> {
  const earlier = runData(step.store, uid)
  const spec = await earlier.spec(agent).require()
  const moved = inCopy && {
    workspace: inCopy,
    system: replacePath(spec.system, spec.workspace.root, inCopy.root),
  }
  const isOutside = spec.access === 'write' && outsideExecutor(step.settings) !== undefined
  // A fork with another kind of executor gets a prompt of its own.
  if (isOutside === (spec.executor !== undefined)) await step.data.spec(path).create({ ...spec, ...moved })
  if (draftAt !== undefined)
    await writeAtomically(await planFile(root), await rewindRecords(step.store, uid).draft(draftAt).require())
  if (planHash === undefined) return {}
  const text = await earlier.plan(planHash).require()
  await step.data.plan(planHash).create(text)
  return { plan: { hash: planHash, text } }
}
