/** Keeps `.ctx/plan.md` in step with a rewind: a session whose merged work is taken back becomes pending again. */
import { openCtx } from '../../adapters/project/ctx.js'
import { updateReportStatus, setRows } from '../../adapters/project/rows.js'
import { readPlan, setSessionStatus } from '../../domain/project/plan/index.js'
import { findSession } from '../../domain/project/session/rows.js'
import { crossesStep, type RewindRange, type NumberedCheckpoint } from '../../domain/rewind/timeline.js'
import type { RunHistory } from './history.js'

const landingsIn = ({ checkpoints }: RunHistory, range: RewindRange): NumberedCheckpoint[] =>
  checkpoints.filter(({ call, step }) => call === 'landing' && crossesStep(range, step))

const statusChange = ({ from, to }: RewindRange) =>
  to < from
    ? ({ old: 'completed', status: 'pending' } as const)
    : ({ old: 'pending', status: 'completed' } as const)

/** A landing that is taken back no longer counts as done, and no longer gives later sessions its packages. */
async function updateLandings(history: RunHistory, range: RewindRange): Promise<void> {
  const { landings } = history.shadow
  const isUndone = range.to < range.from
  for (const { agent, head } of landingsIn(history, range)) {
    const landing = (await landings.closed(history.view.isolated ? undefined : [agent])).find(
      (each) => each.uid === history.uid && each.head === head,
    )
    if (landing) {
      await landings.share(landing, !isUndone)
      await landings.files(landing).closed.write({ ...landing, isUndone })
    } else if (isUndone) await landings.forgetReleasedPackages()
  }
}

const completionsIn = (history: RunHistory, range: RewindRange): NumberedCheckpoint[] =>
  landingsIn(history, range).filter(({ isRepair }) => !isRepair && !history.view.isolated)

/** A row that a person has changed or removed since stays as it is. */
export async function updateSessionRows(history: RunHistory, range: RewindRange): Promise<void> {
  await updateLandings(history, range)
  const ctx = openCtx(history.root)
  const landed = completionsIn(history, range).map(({ agent }) => agent)
  if (landed.length === 0 || (await ctx.readPlanText()) === undefined) return
  const { old, status } = statusChange(range)
  const text = await ctx.changePlan((before) => {
    const plan = readPlan(before)
    return landed
      .filter((key) => findSession(plan, key)?.status === old)
      .reduce((after, key) => setSessionStatus(after, key, status), before)
  })
  const plan = readPlan(text)
  for (const key of landed)
    if (findSession(plan, key)?.status === status) await updateReportStatus(ctx, { key, status })
  await setRows(ctx, [], { asking: [], lastAction: `rewound ${history.view.runId} to step ${range.to}` })
}

export function sessionNotices(history: RunHistory, range: RewindRange): string[] {
  const landings = completionsIn(history, range)
  const { status } = statusChange(range)
  return landings.map(({ agent, committed }) => {
    const commit =
      committed && status === 'pending' ? ' Its commit stays, so git shows the rewind as a change.' : ''
    return `${agent} is ${status} again.${commit}`
  })
}
