/** Derives a run's progress and state.md from the plan's rows. */
import { planTable, type ProjectPlan, type Session } from '../plan/index.js'
import type { ProjectProgress } from '../progress.js'
import type { StateChange } from '../files/state.js'
import { isOpen } from './outcome.js'

const MAX_TABLE_CHARS = 4000

export interface ActiveRow {
  key: string
  status: 'in_progress' | 'waiting' | 'partial'
}

export type PlanView = Omit<ProjectProgress, 'sessions'>

export const viewOf = (plan: ProjectPlan): PlanView => ({
  counts: plan.counts,
  table: planTable(plan, MAX_TABLE_CHARS),
})

export const findSession = (plan: ProjectPlan, key: string): Session | undefined =>
  plan.sessions.find((session) => session.key === key)

/** Why a started session must not be merged, if the user has withdrawn it by editing the plan. */
export function withdrawalReason(plan: ProjectPlan, key: string): string | undefined {
  const session = findSession(plan, key)
  if (plan.status === 'abandoned') return 'the plan was abandoned'
  if (!session) return 'it was removed from the plan'
  return isOpen(session.status) ? undefined : `it was set to ${session.status} in the plan`
}

/** `asking` lists the sessions with an open question. The user may have set other rows to `waiting`. */
export function stateOf({ sessions }: ProjectPlan, asking: string[]): StateChange {
  const active = sessions.filter(
    ({ key, status }) => status === 'in_progress' || (status === 'waiting' && asking.includes(key)),
  )
  const isWorking = active.some(({ status }) => status === 'in_progress')
  return {
    mode: isWorking ? 'executing' : active.length > 0 ? 'waiting' : 'idle',
    activeSession: active.map(({ key }) => key),
    activePhase: [...new Set(active.map(({ phase }) => `phase-${phase}`))],
    blockers: sessions.filter(({ status }) => status === 'blocked').map(({ key }) => `${key} is blocked`),
  }
}
