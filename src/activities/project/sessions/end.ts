/** Ends a session: writes its report, stores its outcome and updates its row in the plan. */
import { openCtx } from '../../../adapters/project/ctx.js'
import { objectiveOf } from '../../../adapters/project/rows.js'
import { textOf } from '../../../domain/agent/messages.js'
import { parseReportSections } from '../../../domain/project/files/report.js'
import {
  describeFailure,
  statusAfter,
  type SessionOutcome,
  type SessionFailure,
} from '../../../domain/project/session/outcome.js'
import { findSession, withdrawalReason } from '../../../domain/project/session/rows.js'
import { paragraphs } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'
import { shadowFor } from '../../shared/checkpoints.js'
import { changeRows, projectRecords, readValidPlan, type SessionStep } from './records.js'

async function lastReply({ head }: SessionStep, { data }: Step): Promise<string> {
  const node = head === undefined ? undefined : await data.node(head).read()
  return node?.kind === 'turn' ? textOf(node.reply.parts) : ''
}

/** Writes the report before the row, because the row unblocks the sessions that read the report. */
export async function endSession(
  session: SessionStep,
  outcome: Omit<SessionOutcome, 'key' | 'status'>,
  step: Step,
  files?: string[],
): Promise<SessionOutcome> {
  const { root, key } = session
  const { end, why, folder } = outcome
  const ctx = openCtx(root)
  const { lastCheck, outcome: outcomeEntry } = projectRecords(root, step)
  const status = statusAfter(end, findSession(await readValidPlan(root), key)?.status)
  const sections = parseReportSections(await lastReply(session, step))
  const unmergedNote = folder !== undefined && `This work was not merged: ${why ?? ''}.`
  await ctx.writeReport(key, {
    ...sections,
    name: key,
    status: end === 'unverified' ? `${status} (unverified)` : status,
    objective: await objectiveOf(ctx, key),
    blockers: paragraphs(unmergedNote, sections.blockers),
    check: await lastCheck(key).read(),
    files,
    folder,
  })
  await outcomeEntry(key).write({ ...outcome, key, status })
  await changeRows(root, [{ key, status }], step, `${end === 'withdrawn' ? 'stopped' : status} ${key}`)
  return { ...outcome, key, status }
}

export async function whyWithdrawn({ root, key }: SessionStep): Promise<string | undefined> {
  return withdrawalReason(await readValidPlan(root), key)
}

export async function endUnmerged(
  session: SessionStep,
  end: 'blocked' | 'withdrawn',
  why: string,
  step: Step,
): Promise<SessionOutcome> {
  const { path: folder } = (await shadowFor(session.root, step)).sessionFolder(session.key)
  return endSession(session, { end, why, folder }, step)
}

export async function blockSession(
  { cause, ...session }: SessionStep & { cause: SessionFailure | string },
  step: Step,
): Promise<SessionOutcome> {
  // On a retry, a `blocked` row was written by the first attempt, so it is not a withdrawal by the user.
  const stored = await projectRecords(session.root, step).outcome(session.key).read()
  const withdrawn = stored?.end === 'blocked' ? undefined : await whyWithdrawn(session)
  return withdrawn === undefined
    ? endUnmerged(session, 'blocked', typeof cause === 'string' ? cause : describeFailure(cause), step)
    : endUnmerged(session, 'withdrawn', withdrawn, step)
}
