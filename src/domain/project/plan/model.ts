export const SESSION_STATUSES = [
  'pending',
  'in_progress',
  'completed',
  'partial',
  'blocked',
  'waiting',
  'skipped',
] as const
export const PHASE_STATUSES = ['pending', 'in_progress', 'completed', 'archived'] as const
export const PLAN_STATUSES = ['active', 'completed', 'abandoned'] as const

export type SessionStatus = (typeof SESSION_STATUSES)[number]
export type PhaseStatus = (typeof PHASE_STATUSES)[number]
type PlanStatus = (typeof PLAN_STATUSES)[number]

export const MAX_SESSIONS = 25_000
export const MAX_PLAN_BYTES = 8_000_000

export interface PlanProblem {
  line?: number
  message: string
}

export interface PlanProblems {
  errors: PlanProblem[]
  warnings: PlanProblem[]
}

export interface Session {
  /** `phase-<id>/<name>`, which is also its folder. */
  key: string
  name: string
  /** The id of its phase. */
  phase: string
  status: SessionStatus
  line: number
  /** Its Depends On cell, resolved: session keys, and `phase-<id>` for a whole phase. */
  needs: string[]
  /** `needs` with phases expanded to session keys. Computed on each use, since it can be very long. */
  readonly dependsOn: string[]
}

export interface Phase {
  id: string
  name: string
  /** Derived from its sessions, unless it is archived. */
  status: PhaseStatus
  line: number
  sessions: Session[]
}

export interface SessionCounts {
  total: number
  completed: number
  blocked: number
  skipped: number
  remaining: number
}

export interface ProjectPlan extends PlanProblems {
  goal: string
  /** Derived from the sessions, unless the plan is abandoned. */
  status: PlanStatus
  phases: Phase[]
  sessions: Session[]
  /** All session keys in dependency order. Those in or behind a cycle come last. */
  order: string[]
  /** The pending and partial sessions whose dependencies are finished. Empty in an invalid or abandoned plan. */
  ready: string[]
  counts: SessionCounts
  /** True if the text contains no plan. `errors` then says how to make one. */
  missing: boolean
}

export const phaseKey = (id: string): string => `phase-${id}`
export const sessionKey = (phase: string, name: string): string => `${phaseKey(phase)}/${name}`
