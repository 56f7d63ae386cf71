/** session.json: the research's progress. Each update returns a new object and keeps unknown fields. */
import { z } from 'zod'
import { parseInput } from '../../errors.js'
import { readJson, type Brief } from '../brief/index.js'
import { percentByScope, type Coverage } from '../coverage.js'
import { DEPTH_SETTINGS, type Depth } from '../depth.js'
import { depthSchema, oneOf } from '../depth-schemas.js'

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
export type ResearchPhase = z.infer<typeof phaseSchema>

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
type ResearchSession = z.infer<typeof sessionSchema>

export function readSession(content: string, what = 'session.json'): ResearchSession {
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
}): ResearchSession {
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

export function inPhase(session: ResearchSession, phase: ResearchPhase, now: string): ResearchSession {
  return { ...session, phase, updated_at: now }
}

export function withCoverage(session: ResearchSession, coverage: Coverage, now: string): ResearchSession {
  const { overall_coverage: current, target } = coverage
  return {
    ...session,
    coverage: { ...session.coverage, current, target, by_scope: percentByScope(coverage) },
    updated_at: now,
  }
}

interface PlannedRound {
  brief: Brief
  depth: Depth
  round: number
  tasks: readonly { id: string }[]
}

/** Records a planned round. `tasks_pending` keeps the order from `planRound`. */
export function withPlan(
  session: ResearchSession,
  { brief, depth, round, tasks }: PlannedRound,
  now: string,
): ResearchSession {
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
  session: ResearchSession,
  { completed, failed = [] }: { completed: readonly string[]; failed?: readonly string[] },
  now: string,
): ResearchSession {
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
  session: ResearchSession,
  { context, coverage }: { context?: string; coverage: Coverage },
  now: string,
): ResearchSession {
  return {
    ...withCoverage(session, coverage, now),
    phase: 'planning',
    additional_context: context ?? session.additional_context,
    execution: { ...session.execution, iteration: 1, tasks_pending: [] },
  }
}
