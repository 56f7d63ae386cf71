/** A plan while it is built in steps: what has been settled so far, and the steps that remain. */
import { z } from 'zod'
import { checkCommandOf } from '../../files/brief.js'
import { notesIn, projectCheckIn } from '../../files/plan-sections.js'
import { SESSION_TYPES } from '../../files/templates.js'
import { sectionText } from '../../markdown.js'
import { isFinished, labelOf, readPlan } from '../../plan/index.js'
import { sortByNeeds } from '../../sources/graph.js'
import type { ImportedSources } from '../../sources/review.js'
import { clip, oneLine } from '../../../text.js'
import { normalizeName } from '../layout.js'
import { MAX_NAME_CHARS, type PlanProposal, type ProposedSession } from '../proposal.js'

export const CHECK_KINDS = ['function', 'text', 'command'] as const

const sessionSchema = z.object({
  /** Unique in the outline. It is the session's key where the existing plan has its name twice. */
  label: z.string(),
  name: z.string(),
  /** For a session of the existing plan: the position of its phase. */
  phase: z.int().optional(),
  /** A `kept` session keeps its brief, and a `written` one gets a brief from the steps. */
  state: z.enum(['finished', 'kept', 'written', 'dropped']),
  objective: z.string(),
  depends_on: z.array(z.string()),
  type: z.enum(SESSION_TYPES).optional(),
  context_files: z.array(z.string()).optional(),
  criteria: z.array(z.string()).optional(),
  checkKind: z.enum(CHECK_KINDS).optional(),
  verify: z.string().optional(),
  task_ids: z.array(z.string()).optional(),
})
export type OutlineSession = z.infer<typeof sessionSchema>

const stepSchema = z.union([
  z.object({ kind: z.enum(['list', 'projectCheck']) }),
  z.object({ kind: z.enum(['decide', 'restate', 'describe', 'depend', 'check']), label: z.string() }),
])

export const outlineSchema = z.object({
  /** A session depends only on those before it, so there can be no cycle. */
  sessions: z.array(sessionSchema),
  /** The names of the existing plan's phases. */
  phases: z.array(z.string()),
  verify: z.string().optional(),
  open_questions: z.array(z.string()),
  notes: z.array(z.string()),
  steps: z.array(stepSchema),
})
export type Outline = z.infer<typeof outlineSchema>

const itemsOf = (section = ''): string[] =>
  section
    .split(/^[-*] +/m)
    .map((item) => oneLine(item))
    .filter((item) => !/^(none\.?)?$/i.test(item))

/** The outline to start from. `planText` is empty if there is no plan yet, and `briefs` are by session key. */
export function firstOutline(planText: string, briefs: Map<string, string>): Outline {
  const plan = readPlan(planText)
  const rank = new Map(plan.order.map((key, index) => [key, index]))
  const sessions = plan.phases.flatMap((phase, position) =>
    phase.sessions
      .toSorted((one, other) => (rank.get(one.key) ?? 0) - (rank.get(other.key) ?? 0))
      .map((session): OutlineSession => {
        const brief = briefs.get(session.key) ?? ''
        return {
          label: labelOf(plan, session.key),
          name: clip(session.name, MAX_NAME_CHARS),
          phase: position,
          state: isFinished(session) ? 'finished' : 'kept',
          objective: oneLine(sectionText(brief, 'Objective') ?? '', 400),
          depends_on: isFinished(session) ? [] : session.dependsOn.map((key) => labelOf(plan, key)),
          verify: checkCommandOf(brief),
        }
      }),
  )
  const unfinished = sessions.filter(({ state }) => state === 'kept')
  return {
    sessions,
    phases: plan.phases.map(({ id, name }) => (normalizeName(name) ? name : `Phase ${id}`)),
    verify: projectCheckIn(planText),
    open_questions: itemsOf(sectionText(planText, 'Open Questions')),
    notes: itemsOf(notesIn(planText)),
    steps: [...unfinished.map(({ label }) => ({ kind: 'decide' as const, label })), { kind: 'list' }],
  }
}

/** A small model cannot group a task list, so each open task that no session holds becomes one, in a possible order. */
export function withTaskSessions(outline: Outline, { graph, sessionTasks }: ImportedSources): Outline {
  const held = new Set(sessionTasks.flatMap(({ session, tasks }) => (isFinished(session) ? [] : tasks)))
  const { sorted } = sortByNeeds(graph.openLeaves, (task) => graph.leafNeedsOf(task))
  const sessions = [...outline.sessions]
  for (const { id, title, text } of sorted.filter((task) => !held.has(task))) {
    let name = normalizeName(clip(`${id} ${title}`, 50)) || 'task'
    if (sessions.some((each) => normalizeName(each.name) === name)) name += `-${sessions.length}`
    const objective = oneLine(`${title}. ${text}`, 400)
    sessions.push({ label: name, name, state: 'written', objective, depends_on: [], task_ids: [id] })
  }
  return { ...outline, sessions }
}

export const remaining = (sessions: OutlineSession[]): OutlineSession[] =>
  sessions.filter(({ state }) => state !== 'dropped')

function proposedSession(session: OutlineSession, depends_on: string[]): ProposedSession {
  const { name, state, objective, type = 'feature', context_files = [], criteria = [], verify } = session
  const brief = state === 'written' ? { objective, verify } : { objective: '' }
  return { name, type, context_files, criteria, depends_on, task_ids: session.task_ids, ...brief }
}

/** An existing session stays in its phase. A new one goes in the first new phase after all that it depends on. */
export function proposalOf({ sessions, phases, verify, open_questions, notes }: Outline): PlanProposal {
  const positions = new Map<string, number>()
  const members = phases.map((): ProposedSession[] => [])
  for (const session of remaining(sessions)) {
    const depends_on = session.depends_on.filter((label) => positions.has(label))
    const position =
      session.phase ?? Math.max(phases.length, ...depends_on.map((label) => (positions.get(label) ?? 0) + 1))
    positions.set(session.label, position)
    members[position] = [...(members[position] ?? []), proposedSession(session, depends_on)]
  }
  return {
    overview: '',
    phases: members.map((inPhase, position) => ({
      name: oneLine(phases[position] ?? inPhase.map(({ name }) => name).join(', '), MAX_NAME_CHARS),
      purpose: '',
      sessions: inPhase,
    })),
    verify,
    open_questions,
    notes,
    project: '',
  }
}
