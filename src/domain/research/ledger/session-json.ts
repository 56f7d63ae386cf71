/** session.json: where the research stands. Each step returns a new session, with unknown fields kept. */
import { z } from 'zod'
import { parseInput } from '../../errors.js'
import { readJson, type Brief } from '../brief/index.js'
import { percentByScope, type Coverage } from '../coverage.js'
import { DEPTH_SETTINGS, depthSchema, oneOf, type Depth } from '../depth.js'

const phaseSchema = oneOf([
  'brief_builder',
  'planning',
  'execution',
  'questions_review',
  'aggregation',
  'reporting',
  'complete',
  'failed',
])
export type Phase = z.infer<typeof phaseSchema>

export const sessionSchema = z.looseObject({
  id: z.string(),
  query: z.string(),
  phase: phaseSchema,
  preferences: z.looseObject({ depth: depthSchema.optional() }).default({}),
  /** What the latest continuation asked for. */
  additional_context: z.string().nullable().default(null),
  execution: z.looseObject({
    iteration: z.int(),
    max_iterations: z.int(),
    tasks_pending: z.array(z.string()),
    tasks_completed: z.array(z.string()),
  }),
  coverage: z.looseObject({
    current: z.number(),
    target: z.number(),
    by_scope: z.record(z.string(), z.number()),
  }),
  created_at: z.string(),
  updated_at: z.string(),
})
export type Session = z.infer<typeof sessionSchema>

export function readSession(content: string, what = 'session.json'): Session {
  return parseInput(sessionSchema, readJson(content, what), what)
}

export function newSession({
  id,
  query,
  depth,
  now,
}: {
  id: string
  query: string
  depth: Depth
  now: string
}): Session {
  const { max_iterations, target_coverage } = DEPTH_SETTINGS[depth]
  return {
    id,
    query,
    phase: 'brief_builder',
    preferences: { depth },
    additional_context: null,
    execution: { iteration: 0, max_iterations, tasks_pending: [], tasks_completed: [] },
    coverage: { current: 0, target: target_coverage, by_scope: {} },
    created_at: now,
    updated_at: now,
  }
}

export function inPhase(session: Session, phase: Phase, now: string): Session {
  return { ...session, phase, updated_at: now }
}

export function withCoverage(session: Session, coverage: Coverage, now: string): Session {
  const { overall_coverage: current, target } = coverage
  return {
    ...session,
    coverage: { ...session.coverage, current, target, by_scope: percentByScope(coverage) },
    updated_at: now,
  }
}

interface Planned {
  brief: Brief
  depth: Depth
  round: number
  tasks: readonly { id: string }[]
}

/** After `planRound`, whose order `tasks_pending` keeps. */
export function withPlan(session: Session, { brief, depth, round, tasks }: Planned, now: string): Session {
  const { max_iterations, target_coverage } = DEPTH_SETTINGS[depth]
  return {
    ...inPhase(session, 'execution', now),
    preferences: { ...session.preferences, ...brief.preferences, depth },
    execution: {
      ...session.execution,
      iteration: round,
      max_iterations,
      tasks_pending: tasks.map(({ id }) => id),
    },
    coverage: { ...session.coverage, target: target_coverage },
  }
}

/** A task that failed is in neither list. */
export function withEndedTasks(
  session: Session,
  { completed, failed = [] }: { completed: readonly string[]; failed?: readonly string[] },
  now: string,
): Session {
  const { tasks_pending, tasks_completed } = session.execution
  const ended = new Set([...completed, ...failed])
  const execution = {
    ...session.execution,
    tasks_pending: tasks_pending.filter((id) => !ended.has(id)),
    tasks_completed: [...new Set([...tasks_completed, ...completed])],
  }
  return { ...session, execution, updated_at: now }
}

/** A continuation starts again at round 1 and keeps `tasks_completed`. `coverage` is its round 0. */
export function withContinuation(
  session: Session,
  { context, coverage }: { context?: string; coverage: Coverage },
  now: string,
): Session {
  return {
    ...withCoverage(session, coverage, now),
    phase: 'planning',
    additional_context: context ?? session.additional_context,
    execution: { ...session.execution, iteration: 1, tasks_pending: [] },
  }
}
