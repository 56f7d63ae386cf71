/** Activities that start sessions and keep their rows up to date. */
import { openCtx } from '../../../adapters/project/ctx.js'
import { changeRows, projectRecords } from '../../../adapters/project/records.js'
import { completeResetRows } from '../../../adapters/project/reset-rows.js'
import { updateReportStatus, type SessionUpdate } from '../../../adapters/project/rows.js'
import { startableSessions } from '../../../domain/project/plan/index.js'
import { viewOf, type ActiveRow, type PlanView } from '../../../domain/project/session/rows.js'
import { shadowFor } from '../../shared/checkpoints.js'
import type { Step } from '../../step/context.js'
import { readValidPlan } from './records.js'

/**
 * Picks up to `room` sessions and marks them in progress. A session starts once per run, and only if it was
 * pinned. `restored` lists the rows that had been reset, and are completed again.
 */
export async function startSessions(
  {
    root,
    running,
    room: freeSlots,
    only,
  }: { root: string; running: string[]; room: number; only?: string[] },
  step: Step,
): Promise<{ keys: string[]; view: PlanView; restored?: string[] }> {
  let plan = await readValidPlan(root)
  const site = { root, shadow: await shadowFor(root, step), store: step.store, uid: step.uid }
  const restored = await completeResetRows(site, plan, running)
  if (restored.length > 0) plan = await readValidPlan(root)

  const { pinnedChecks, outcome } = projectRecords(root, step)
  const checks = await pinnedChecks.require()
  const keys: string[] = []
  for (const { key } of startableSessions(plan, { running, passedOver: [] })) {
    if (keys.length === freeSlots) break
    if (key in checks && (only?.includes(key) ?? true) && !(await outcome(key).read())) keys.push(key)
  }
  const rows = keys.map((key): SessionUpdate => ({ key, status: 'in_progress' }))
  if (keys.length > 0) plan = (await changeRows(root, rows, step, `started ${keys.join(', ')}`)).plan
  return { keys, view: viewOf(plan), ...(restored.length > 0 && { restored }) }
}

export async function markSessions(
  { root, rows }: { root: string; rows: ActiveRow[] },
  step: Step,
): Promise<PlanView> {
  await projectRecords(root, step).askingSessions.write(
    rows.filter(({ status }) => status === 'waiting').map(({ key }) => key),
  )
  const { plan, changed } = await changeRows(root, rows, step)
  for (const row of changed) await updateReportStatus(openCtx(root), row)
  return viewOf(plan)
}
