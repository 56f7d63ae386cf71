/** Activities for a session that does not land, and for what is left to do after one has. */
import { openCtx } from '../../../adapters/project/ctx.js'
import { addRemarks } from '../../../adapters/project/landing.js'
import { changeRows, projectRecords } from '../../../adapters/project/records.js'
import { objectiveOf } from '../../../adapters/project/rows.js'
import { WaggleError } from '../../../domain/errors.js'
import { parseReportSections, verdictIn } from '../../../domain/project/files/report.js'
import {
  describeFailure,
  statusAfter,
  type SessionOutcome,
  type SessionFailure,
} from '../../../domain/project/session/outcome.js'
import { findSession } from '../../../domain/project/session/rows.js'
import { oneLine, paragraphs } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'
import { shadowFor } from '../../shared/checkpoints.js'
import { lastReply, readValidPlan, whyWithdrawn, type SessionRef, type SessionStep } from './records.js'

export async function endUnmerged(
  session: SessionStep,
  end: 'blocked' | 'withdrawn',
  why: string,
  step: Step,
): Promise<SessionOutcome> {
  const { root, key } = session
  const ctx = openCtx(root)
  const { lastCheck, outcome: outcomeEntry } = projectRecords(root, step)
  const { path: folder } = (await shadowFor(root, step)).sessionFolder(key)
  const status = statusAfter(end, findSession(await readValidPlan(root), key)?.status)
  const sections = parseReportSections(await lastReply(session, step))
  await ctx.writeReport(key, {
    ...sections,
    name: key,
    status,
    objective: await objectiveOf(ctx, key),
    blockers: paragraphs(`This work was not merged: ${why}.`, sections.blockers),
    check: await lastCheck(key).read(),
    folder,
  })
  const outcome = { key, end, status, why, folder }
  await outcomeEntry(key).write(outcome)
  await changeRows(root, [{ key, status }], step, `${end === 'withdrawn' ? 'stopped' : status} ${key}`)
  return outcome
}

/** A repair that fails leaves its session completed, since the session's first change is still in the folder. */
async function giveUpRepair(session: SessionStep, why: string, step: Step): Promise<SessionOutcome> {
  const { root, key } = session
  const reply = oneLine(await lastReply(session, step), 300)
  const folder = (await shadowFor(root, step)).sessionFolder(key)
  await folder.submit()
  const kept = (await folder.hasWork()) ? ` That attempt is kept in ${folder.path}.` : ''
  const entry = projectRecords(root, step).outcome(key)
  await entry.create({
    key,
    end: verdictIn((await openCtx(root).readReport(key)) ?? ''),
    status: 'completed',
  })
  return addRemarks({ root, store: step.store }, { key, uid: step.uid }, [
    `It was sent back to repair a check, and did not: ${why}.${kept}${reply && ` Its agent said: ${reply}`}`,
  ])
}

export async function blockSession(
  { cause, ...session }: SessionStep & { cause: SessionFailure | string },
  step: Step,
): Promise<SessionOutcome> {
  const why = typeof cause === 'string' ? cause : describeFailure(cause)
  if (session.mends) return giveUpRepair(session, why, step)
  // On a retry, a `blocked` row was written by the first attempt, so it is not a withdrawal by the user.
  const stored = await projectRecords(session.root, step).outcome(session.key).read()
  const withdrawn = stored?.end === 'blocked' ? undefined : await whyWithdrawn(session)
  return endUnmerged(session, withdrawn === undefined ? 'blocked' : 'withdrawn', withdrawn ?? why, step)
}

export const remarkOnSession = (
  { root, key, remark }: SessionRef & { remark: string },
  { store, uid }: Step,
): Promise<SessionOutcome> => addRemarks({ root, store }, { key, uid }, [remark])

/** Keeps the folder, with a notice, if it has changed since it landed. */
export async function removeSessionFolder({ root, key }: SessionRef, step: Step): Promise<void> {
  try {
    await (await shadowFor(root, step)).sessionFolder(key).remove()
  } catch (error) {
    if (!(error instanceof WaggleError)) throw error
    step.emit({ type: 'notice', message: error.message })
  }
}
