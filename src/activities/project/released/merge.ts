/** Only for runs that release 0.1.0 started: the activities that its sessions call, on top of today's. */
import { changeRows, projectRecords } from '../../../adapters/project/records.js'
import type { SessionOutcome, SessionFailure } from '../../../domain/project/session/outcome.js'
import { shadowFor } from '../../shared/checkpoints.js'
import type { Step } from '../../step/context.js'
import { endUnmerged } from '../sessions/end.js'
import { landCandidate } from '../sessions/land.js'
import { checkCandidate, verdictEntry } from '../sessions/queue.js'
import { whyWithdrawn, type SessionStep } from '../sessions/records.js'

export async function checkSession(
  { merged, ...session }: SessionStep & { merged?: string },
  step: Step,
): Promise<{ tree: string } | { setback: SessionFailure } | { ending: SessionOutcome }> {
  const { root, key } = session
  const withdrawn = await whyWithdrawn(session)
  if (withdrawn !== undefined) return { ending: await endUnmerged(session, 'withdrawn', withdrawn, step) }
  const { from, to } = await (await shadowFor(root, step)).sessionFolder(key).change()
  const tree = merged ?? to
  const candidate = { from, tree, own: merged === undefined ? tree : '', changeId: '' }
  const { setback } = await checkCandidate({ ...session, candidate, projectGates: false }, step)
  const verdict = await verdictEntry(session, key, step).read()
  if (verdict) await verdictEntry({ ...session, number: 0 }, key, step).write(verdict)
  return setback ? { setback } : { tree }
}

export async function landSession(
  { tree, commit, ...given }: SessionStep & { tree: string; commit?: boolean },
  step: Step,
): Promise<{ ending: SessionOutcome } | { clashes: string }> {
  // These sessions land once, and their last verdict is stored under the number 0.
  const session = { ...given, number: 0 }
  const { root, key } = session
  const { lastCheck, outcome } = projectRecords(root, step)
  const shadow = await shadowFor(root, step)
  const ended = await outcome(key).read()
  if (ended?.status === 'completed' && !ended.remarks) {
    // The release stored the outcome before the row.
    await changeRows(root, [{ key, status: 'completed' }], step, `completed ${key}`)
    return { ending: ended }
  }
  const result = await lastCheck(key).read()
  if (result?.passed) await verdictEntry(session, key, step).create({ result })

  const { from } = await shadow.sessionFolder(key).change()
  const candidate = { from, tree, own: tree }
  const landed = await landCandidate({ ...session, candidate, commit, remarks: [], despiteEdits: true }, step)
  if ('stop' in landed) return { ending: await endUnmerged(session, 'withdrawn', landed.stop, step) }
  return 'moved' in landed ? { clashes: landed.moved } : landed
}
