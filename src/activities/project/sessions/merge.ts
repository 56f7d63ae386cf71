/** From a session's folder to the user's: check, catch up, land. */
import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import type { Shadow } from '../../../adapters/checkpoints/index.js'
import { rewindRecords } from '../../../adapters/checkpoints/run-records.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { faultPoint } from '../../../adapters/fault-points.js'
import { objectiveOf } from '../../../adapters/project/rows.js'
import { StepError, WaggleError } from '../../../domain/errors.js'
import {
  conflictIn,
  MAX_DETAIL_CHARS,
  type Ending,
  type SessionFailure,
} from '../../../domain/project/session/endings.js'
import { excerpt, oneLine, paragraphs } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'
import { shadowFor } from '../../shared/checkpoints.js'
import { requireShell, runCommand } from '../../shared/run-command.js'
import { endSession, endUnmerged, whyWithdrawn } from './end.js'
import {
  checkResultSchema,
  records,
  soundPlan,
  stepEntry,
  type SessionAt,
  type SessionStep,
} from './records.js'

/** Takes back whatever a check wrote. */
async function restore(shadow: Shadow, key: string, tree: string): Promise<void> {
  const folder = shadow.sessionFolder(key)
  const from = await folder.snapshot()
  if (from === tree) return
  const { clashes } = await shadow.apply({ id: randomUUID(), from, to: tree, folder: folder.path })
  if (clashes.length > 0)
    throw new StepError(
      'busy',
      `${clashes[0] ?? ''} keeps changing in ${folder.path}. Stop what writes it.`,
      {},
    )
}

async function runCheck(command: string, key: string, folder: string, step: Step) {
  const place = { workspace: { root: folder, scratch: false }, access: 'write' as const }
  await requireShell(place, step)
  // Or only the last line of several could fail.
  const { text, isError, exitCode, ended } = await runCommand(
    `set -e\n${command}`,
    { ...place, agent: key },
    step,
  )
  faultPoint('check.ran')
  // A check that a stop cut short has not failed. Nothing is stored, so it runs again.
  if (isError) step.signal.throwIfAborted()
  // Nor has one that ran out of space, or lost its folder.
  if (isError) await requireShell(place, step)
  const output = excerpt(step.redact(text).toWellFormed(), MAX_DETAIL_CHARS)
  return { command, output, passed: !isError, exitCode: ended === 'exited' ? exitCode : undefined }
}

/** Runs the pinned check on the session's folder, and gives the tree that passed. `merged` is a tree from catching up. */
export async function checkSession(
  { merged, ...at }: SessionStep & { merged?: string },
  step: Step,
): Promise<{ tree: string } | { setback: SessionFailure } | { ending: Ending }> {
  const { root, key } = at
  const withdrawn = await whyWithdrawn(at)
  if (withdrawn !== undefined) return { ending: await endUnmerged(at, 'withdrawn', withdrawn, step) }

  const shadow = await shadowFor(root, step)
  const folder = shadow.sessionFolder(key)
  const { pinned, lastCheck } = records(root, step)
  const command = (await pinned.require())[key]
  if (!command) return { tree: merged ?? (await folder.snapshot()) }

  // Stored before the check starts, so that what a killed check wrote is never taken for the session's work.
  const before = stepEntry(at, 'tree', z.string(), step)
  const isRetry = (await before.read()) !== undefined
  const tree = await before.once(async () => merged ?? folder.snapshot())
  const result = await stepEntry(at, 'check', checkResultSchema, step)
    .once(async () => {
      if (isRetry) await restore(shadow, key, tree)
      return runCheck(command, key, folder.path, step)
    })
    .finally(() => restore(shadow, key, tree))
  faultPoint('check.stored')
  await lastCheck(key).write(result)
  if (result.passed) return { tree }
  return { setback: { kind: merged === undefined ? 'check' : 'merged-check', detail: result.output } }
}

/** Merges the user's folder, as it is now, into the session's. A conflict that was left unresolved counts again. */
export async function catchUpSession(
  { root, key }: SessionAt,
  step: Step,
): Promise<{ tree: string } | { setback: SessionFailure }> {
  // An empty folder in the workspace's place has no plan, and must not be merged as if all files were deleted.
  await soundPlan(root)
  const { tree, conflicts } = await (await shadowFor(root, step)).sessionFolder(key).catchUp()
  const setback = conflictIn(conflicts)
  return setback ? { setback } : { tree }
}

/** Gives what the person should know, where the commit could not hold the whole change. */
async function commitSession(
  { root, key }: SessionAt,
  shadow: Shadow,
  change: { from: string; to: string },
  step: Step,
) {
  const objective = oneLine((await objectiveOf(openCtx(root), key)) ?? '', 500)
  const message = paragraphs(`Complete ${key}`, objective)
  const { uncommitted } = await shadow.commitToUser({ ...change, id: `${step.uid}/${key}`, message })
  faultPoint('merge.committed')
  return uncommitted.length > 0
    ? `${oneLine(uncommitted.join(', '), 300)} is merged but not committed, since git cannot take it apart from your own work`
    : undefined
}

/** What a session lands counts as the change of its last step. */
async function keepLanding(
  { key, head }: SessionStep,
  { from, to, committed }: { from: string; to: string; committed?: boolean },
  step: Step,
): Promise<void> {
  if (head === undefined) return
  const at = Date.now()
  const landing = { agent: key, head, call: 'landing' as const, committed }
  await rewindRecords(step.store, step.uid)
    .checkpoint(landing)
    .create({ ...landing, spans: [{ before: { tree: from, at }, after: { tree: to, at } }] })
}

/** Lands a checked tree, and completes the session in the same step, so that no cancel comes between the two. */
export async function landSession(
  { tree, commit, ...at }: SessionStep & { tree: string; commit?: boolean },
  step: Step,
): Promise<{ ending: Ending } | { clashes: string }> {
  const { root, key } = at
  // Stored, since a second attempt may find the row that the first has completed.
  const withdrawn = await stepEntry(at, 'withdrawn', z.string(), step).once(
    async () => (await whyWithdrawn(at)) ?? '',
  )
  if (withdrawn) return { ending: await endUnmerged(at, 'withdrawn', withdrawn, step) }

  const shadow = await shadowFor(root, step)
  const { clashes, files, from } = await shadow.sessionFolder(key).land({ tree })
  if (clashes.length > 0) return { clashes: oneLine(clashes.join(', '), 200) }
  faultPoint('merge.landed')
  await keepLanding(at, { from, to: tree, committed: commit }, step)
  const why = commit ? await commitSession(at, shadow, { from, to: tree }, step) : undefined
  const end = (await records(root, step).pinned.require())[key] ? 'verified' : 'unverified'
  return { ending: await endSession(at, { end, why }, step, files) }
}

/** Something may have been written there since it landed. The folder is then kept. */
export async function removeSessionFolder({ root, key }: SessionAt, step: Step): Promise<void> {
  try {
    await (await shadowFor(root, step)).sessionFolder(key).remove()
  } catch (error) {
    if (!(error instanceof WaggleError)) throw error
    step.emit({ type: 'notice', message: error.message })
  }
}
