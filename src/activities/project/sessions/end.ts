/** How a session ends: its report, its row and the run's record of it. */
import { openCtx } from '../../../adapters/project/ctx.js'
import { objectiveOf } from '../../../adapters/project/rows.js'
import { textOf } from '../../../domain/agent/messages.js'
import { sectionsOf } from '../../../domain/project/files/report.js'
import {
  describeSetback,
  rowAfter,
  type Ending,
  type SessionFailure,
} from '../../../domain/project/session/endings.js'
import { findSession, withdrawal } from '../../../domain/project/session/rows.js'
import { paragraphs } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'
import { shadowFor } from '../../shared/checkpoints.js'
import { changeRows, records, soundPlan, type SessionStep } from './records.js'

async function lastReply({ head }: SessionStep, { data }: Step): Promise<string> {
  const node = head === undefined ? undefined : await data.node(head).read()
  return node?.kind === 'turn' ? textOf(node.reply.parts) : ''
}

/** The report comes before the row, since the row lets those start who read the report. */
export async function endSession(
  at: SessionStep,
  ending: Omit<Ending, 'key' | 'status'>,
  step: Step,
  files?: string[],
): Promise<Ending> {
  const { root, key } = at
  const { end, why, folder } = ending
  const ctx = openCtx(root)
  const { lastCheck, ending: record } = records(root, step)
  const status = rowAfter(end, findSession(await soundPlan(root), key)?.status)
  const sections = sectionsOf(await lastReply(at, step))
  const obstacle = folder !== undefined && `This work was not merged: ${why ?? ''}.`
  await ctx.writeReport(key, {
    ...sections,
    name: key,
    status: end === 'unverified' ? `${status} (unverified)` : status,
    objective: await objectiveOf(ctx, key),
    blockers: paragraphs(obstacle, sections.blockers),
    check: await lastCheck(key).read(),
    files,
    folder,
  })
  await record(key).write({ ...ending, key, status })
  await changeRows(root, [{ key, status }], step, `${end === 'withdrawn' ? 'stopped' : status} ${key}`)
  return { ...ending, key, status }
}

export async function whyWithdrawn({ root, key }: SessionStep): Promise<string | undefined> {
  return withdrawal(await soundPlan(root), key)
}

export async function endUnmerged(
  at: SessionStep,
  end: 'blocked' | 'withdrawn',
  why: string,
  step: Step,
): Promise<Ending> {
  const { path: folder } = (await shadowFor(at.root, step)).sessionFolder(at.key)
  return endSession(at, { end, why, folder }, step)
}

export async function blockSession(
  { cause, ...at }: SessionStep & { cause: SessionFailure | string },
  step: Step,
): Promise<Ending> {
  // On a second attempt, the row that says `blocked` is the first attempt's and no person's.
  const earlier = await records(at.root, step).ending(at.key).read()
  const withdrawn = earlier?.end === 'blocked' ? undefined : await whyWithdrawn(at)
  return withdrawn === undefined
    ? endUnmerged(at, 'blocked', typeof cause === 'string' ? cause : describeSetback(cause), step)
    : endUnmerged(at, 'withdrawn', withdrawn, step)
}
