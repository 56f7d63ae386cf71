/**
 * Activities that check a session's work, merge the workspace's latest changes into it, and land it in the
 * workspace.
 */
import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import type { Shadow } from '../../../adapters/checkpoints/index.js'
import { rewindRecords } from '../../../adapters/checkpoints/run-records.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { faultPoint } from '../../../adapters/fault-points.js'
import { objectiveOf } from '../../../adapters/project/rows.js'
import { StepError, WaggleError } from '../../../domain/errors.js'
import {
  conflictFailure,
  MAX_DETAIL_CHARS,
  type SessionOutcome,
  type SessionFailure,
} from '../../../domain/project/session/outcome.js'
import { excerpt, oneLine, paragraphs } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'
import { shadowFor } from '../../shared/checkpoints.js'
import { requireShell, runCommand } from '../../../adapters/shell/run-command.js'
import { endSession, endUnmerged, whyWithdrawn } from './end.js'
import { projectRecords, readValidPlan, stepEntry, type SessionRef, type SessionStep } from './records.js'

/** Resets the session's folder to `tree`, undoing whatever a check wrote. */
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
  const target = { workspace: { root: folder, scratch: false }, access: 'write' as const }
  await requireShell(target, step)
  // Without `set -e`, only the last line of a multi-line check could fail it.
  const { text, isError, exitCode, ended } = await runCommand(
    `set -e\n${command}`,
    { ...target, agent: key },
    step,
  )
  faultPoint('check.ran')
  // A check interrupted by a pause or cancel has not failed. Nothing is stored, so it runs again.
  if (isError) step.signal.throwIfAborted()
  // A full disk or a missing folder parks the run instead of failing the check.
  if (isError) await requireShell(target, step)
  const output = excerpt(step.redact(text).toWellFormed(), MAX_DETAIL_CHARS)
  return { command, output, passed: !isError, exitCode: ended === 'exited' ? exitCode : undefined }
}

/**
 * Runs the pinned check in the session's folder and returns the tree that passed. `merged` comes from
 * `catchUpSession`.
 */
export async function checkSession(
  { merged, ...session }: SessionStep & { merged?: string },
  step: Step,
): Promise<{ tree: string } | { setback: SessionFailure } | { ending: SessionOutcome }> {
  const { root, key } = session
  const withdrawn = await whyWithdrawn(session)
  if (withdrawn !== undefined) return { ending: await endUnmerged(session, 'withdrawn', withdrawn, step) }

  const shadow = await shadowFor(root, step)
  const folder = shadow.sessionFolder(key)
  const { pinnedChecks, lastCheck } = projectRecords(root, step)
  const command = (await pinnedChecks.require())[key]
  if (!command) return { tree: merged ?? (await folder.snapshot()) }

  // Store the tree first, so that files written by a killed check are never mistaken for the session's work.
  const treeEntry = stepEntry(session, 'tree', z.string(), step)
  const isRetry = (await treeEntry.read()) !== undefined
  const tree = await treeEntry.once(async () => merged ?? folder.snapshot())
  const result = await step.data
    .check(key, session.number)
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

/** Merges the current workspace into the session's folder. A conflict that is still unresolved is reported again. */
export async function catchUpSession(
  { root, key }: SessionRef,
  step: Step,
): Promise<{ tree: string } | { setback: SessionFailure }> {
  // Throws if an empty folder has replaced the workspace, which would otherwise merge as a deletion of every file.
  await readValidPlan(root)
  const { tree, conflicts } = await (await shadowFor(root, step)).sessionFolder(key).catchUp()
  const failure = conflictFailure(conflicts)
  return failure ? { setback: failure } : { tree }
}

/** Commits the session's change to the user's repository. Returns a warning if some files had to be left out. */
async function commitSession(
  { root, key }: SessionRef,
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

/** Records the landing as a checkpoint of the session's last step, so that it can be rewound. */
async function checkpointLanding(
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

/**
 * Lands a checked tree and completes the session in one activity, so that a cancel cannot come between the
 * two. `clashes` lists files that changed in the workspace since the catch-up.
 */
export async function landSession(
  { tree, commit, ...session }: SessionStep & { tree: string; commit?: boolean },
  step: Step,
): Promise<{ ending: SessionOutcome } | { clashes: string }> {
  const { root, key } = session
  // The answer is stored, because a retry may find the row already completed by the first attempt.
  const withdrawn = await stepEntry(session, 'withdrawn', z.string(), step).once(
    async () => (await whyWithdrawn(session)) ?? '',
  )
  if (withdrawn) return { ending: await endUnmerged(session, 'withdrawn', withdrawn, step) }

  const shadow = await shadowFor(root, step)
  const { clashes, files, from } = await shadow.sessionFolder(key).land({ tree })
  if (clashes.length > 0) return { clashes: oneLine(clashes.join(', '), 200) }
  faultPoint('merge.landed')
  await checkpointLanding(session, { from, to: tree, committed: commit }, step)
  const why = commit ? await commitSession(session, shadow, { from, to: tree }, step) : undefined
  const end = (await projectRecords(root, step).pinnedChecks.require())[key] ? 'verified' : 'unverified'
  return { ending: await endSession(session, { end, why }, step, files) }
}

/** Keeps the folder, with a notice, if it has changed since it landed. */
export async function removeSessionFolder({ root, key }: SessionRef, step: Step): Promise<void> {
  try {
    await (await shadowFor(root, step)).sessionFolder(key).remove()
  } catch (error) {
    if (!(error instanceof WaggleError)) throw error
    step.emit({ type: 'notice', message: error.message })
  }
}
