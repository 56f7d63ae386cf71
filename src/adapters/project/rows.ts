/** Changes sessions' statuses in the plan, and keeps state.md and the reports in sync. */
import { verdictIn } from '../../domain/project/files/report.js'
import { sectionText, setSection } from '../../domain/project/markdown.js'
import {
  readPlan,
  setSessionStatus,
  type ProjectPlan,
  type SessionStatus,
} from '../../domain/project/plan/index.js'
import { isOpen } from '../../domain/project/session/outcome.js'
import { findSession, stateOf } from '../../domain/project/session/rows.js'
import { plainText } from '../../domain/text.js'
import { hashOf } from '../hash.js'
import type { Ctx } from './ctx.js'

export interface SessionUpdate {
  key: string
  status: SessionStatus
}

/** A row that has ended, or that a person has ended or removed, stays as it is. */
export async function setRows(
  ctx: Ctx,
  rows: SessionUpdate[],
  { asking, lastAction }: { asking: string[]; lastAction?: string },
): Promise<{ plan: ProjectPlan; changed: SessionUpdate[] }> {
  let changed: SessionUpdate[] = []
  const text = await ctx.changePlan((before) => {
    const plan = readPlan(before)
    changed = rows.filter(({ key, status }) => {
      const now = findSession(plan, key)?.status
      return now !== undefined && now !== status && isOpen(now)
    })
    return changed.reduce((after, { key, status }) => setSessionStatus(after, key, status), before)
  })
  const plan = readPlan(text)
  await ctx.changeState({ ...stateOf(plan, asking), lastAction })
  return { plan, changed }
}

export async function objectiveOf(ctx: Ctx, key: string): Promise<string | undefined> {
  return sectionText((await ctx.readBrief(key)) ?? '', 'Objective')
}

export const briefHash = async (ctx: Ctx, key: string): Promise<string> =>
  hashOf(plainText((await ctx.readBrief(key)) ?? ''))

/** The completed sessions by what their reports say of their checks. */
export async function sessionsByVerdict(ctx: Ctx, plan: ProjectPlan) {
  const keys = { verified: [] as string[], unverified: [] as string[], failing: [] as string[] }
  for (const { key, status } of plan.sessions)
    if (status === 'completed') keys[verdictIn((await ctx.readReport(key)) ?? '')].push(key)
  return keys
}

/** Updates the status in a session's report. A session that stops before it has a report gets one. */
export async function updateReportStatus(ctx: Ctx, { key, status }: SessionUpdate): Promise<void> {
  const report = await ctx.readReport(key)
  if (report !== undefined) await ctx.writeReport(key, setSection(report, 'Status', status))
  else if (status !== 'in_progress')
    await ctx.writeReport(key, { name: key, status, objective: await objectiveOf(ctx, key) })
}
