/** Each session's state, from the plan's rows, the run's own records and the reports. */
import pLimit from 'p-limit'
import type { Ctx } from '../../adapters/project/ctx.js'
import { WaggleError } from '../../domain/errors.js'
import { splitKey } from '../../domain/project/files/folders.js'
import { remarksIn, verdictIn } from '../../domain/project/files/report.js'
import { sectionText } from '../../domain/project/markdown.js'
import type { Session } from '../../domain/project/plan/index.js'
import type { SessionProgress } from '../../domain/project/progress.js'
import type { SessionOutcome } from '../../domain/project/session/outcome.js'
import { isActive } from '../../domain/project/wording.js'
import { asCutShort } from '../runs/view.js'
import type { ProjectRun } from './own-plan.js'

const PARALLEL_READS = 16

export interface SessionRow extends SessionProgress, Pick<Session, 'name' | 'phase' | 'needs'> {
  /** Whether it is pending, and all that it needs is finished. */
  isReady?: boolean
}

const progressOf = ({ key, status, end, why, folder, remarks = [] }: SessionOutcome): SessionProgress => ({
  ...{ key, status, activity: why, folder, remarks },
  verified: end === 'blocked' || end === 'withdrawn' ? undefined : end === 'verified',
})

/** The sessions that the run touched. The memo is more recent than the store, but holds only the latest. */
async function ownProgress({ view, records }: ProjectRun): Promise<Map<string, SessionProgress>> {
  const { project, open, status } = view
  if (!project) return new Map()
  const stored = { ...project, sessions: (await records.outcomes()).map(progressOf) }
  const { sessions } = open || status === 'complete' || status === 'failed' ? stored : asCutShort(stored)
  return new Map([...sessions, ...project.sessions].map((session) => [session.key, session]))
}

/** A report that cannot be read verifies nothing. */
async function reportedProgress(ctx: Ctx | undefined, { key, status }: Session): Promise<SessionProgress> {
  if (!ctx || (status !== 'completed' && status !== 'blocked')) return { key, status, remarks: [] }
  const report = await ctx.readReport(key).catch((error: unknown) => {
    if (!(error instanceof WaggleError)) throw error
  })
  const text = report ?? ''
  if (status === 'completed')
    return { key, status, verified: verdictIn(text) === 'verified', remarks: remarksIn(text) }
  const activity = /^This work was not merged: (.+)\.$/m.exec(sectionText(text, 'Blockers') ?? '')?.[1]
  return { key, status, activity, remarks: [] }
}

/** With no plan, only the sessions that the run touched are known, and not what they need. `only` names one. */
export async function readRows(run: ProjectRun, only?: string): Promise<SessionRow[]> {
  const { view, plan, ctx, laterRun } = run
  const isWanted = ({ key }: { key: string }) => only === undefined || key === only
  const own = await ownProgress(run)
  if (!plan)
    return [...own.values()]
      .filter(isWanted)
      .sort((a, b) => a.key.localeCompare(b.key, 'en', { numeric: true }))
      .map((session) => ({ ...session, ...splitKey(session.key), needs: [] }))

  const ready = new Set(ctx ? plan.ready : [])
  return pLimit(PARALLEL_READS).map(plan.sessions.filter(isWanted), async (session) => {
    const { key, name, phase, needs, status } = session
    const known = own.get(key)
    // A rewind or an edit changes only the row. A repair, or a pause, changes only the memo.
    const stands = known && (known.status === status || (view.open && isActive(known)))
    const progress = stands ? known : await reportedProgress(laterRun ? undefined : ctx, session)
    return { ...progress, name, phase, needs, isReady: progress.status === 'pending' && ready.has(key) }
  })
}
