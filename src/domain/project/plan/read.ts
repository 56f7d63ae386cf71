import { commands } from '../../commands.js'
import { cycleErrors } from './cycles.js'
import { byLine, graphOf, unblockedSessions, sessionsOf } from './graph.js'
import { quoted } from './markdown.js'
import {
  MAX_PLAN_BYTES,
  MAX_SESSIONS,
  PHASE_STATUSES,
  PLAN_STATUSES,
  type ProjectPlan,
  type Session,
} from './model.js'
import { outlineOf, type PlanField, type PlanOutline } from './outline.js'
import { listPhases, type PhaseListing } from './phases.js'
import { resolveReferences } from './references.js'
import { allFinished, countsOf, isFinished, parseStatus } from './statuses.js'

/** A plan, with the position of each of its parts in the text. */
export interface ParsedPlan {
  plan: ProjectPlan
  outline: PlanOutline
  listings: PhaseListing[]
}

/** Never throws: whatever is wrong with the text is in `errors`. */
export const readPlan = (text: string): ProjectPlan => parsePlan(text).plan

export function parsePlan(text: string): ParsedPlan {
  if (text.length > MAX_PLAN_BYTES || new TextEncoder().encode(text).length > MAX_PLAN_BYTES)
    return unreadable(
      `The plan is larger than the limit of ${MAX_PLAN_BYTES / 1e6} MB. Move notes or finished phases to another file.`,
    )
  if (text.includes('\0'))
    return unreadable('The plan holds NUL bytes, as UTF-16 text does. Save it as UTF-8.')
  const outline = outlineOf(text)
  if (outline.tooLong)
    return unreadable(
      `The plan has more than the limit of ${MAX_SESSIONS / 1000},000 sessions. Split it into several projects.`,
    )

  const { goal, errors, warnings } = outline
  const listings = listPhases(outline.phases, errors)
  resolveReferences(listings, errors)
  const phases = listings.map(({ phase }) => phase)
  const sessions = phases.flatMap((phase) => phase.sessions)
  const graph = graphOf({ phases })
  for (const error of cycleErrors(graph)) errors.push(error)

  const missing = phases.length === 0 && errors.length === 0
  if (missing) errors.push({ message: `There is no plan yet. Make one with \`${commands.projectPlan}\`.` })
  else if (sessions.length === 0 && errors.length === 0)
    errors.push({
      line: phases[0]?.line,
      message:
        'The plan has no sessions. Give each phase a table with the columns Session, Status and Depends On.',
    })

  const abandoned = parseStatus(PLAN_STATUSES, outline.status?.text) === 'abandoned'
  const unblocked = abandoned ? [] : unblockedSessions(graph)
  const plan: ProjectPlan = {
    goal,
    status: abandoned ? 'abandoned' : allFinished(sessions) ? 'completed' : 'active',
    phases,
    sessions,
    order: [...new Set([...sessionsOf(graph.sorted), ...sessions].map(({ key }) => key))],
    ready: unblocked
      .filter(({ status }) => status === 'pending' || status === 'partial')
      .map(({ key }) => key),
    errors,
    warnings,
    counts: countsOf(sessions),
    missing,
  }
  const parsed = { plan, outline, listings }
  if (!missing) checkSummaries(parsed)
  if (errors.length > 0) plan.ready = []
  errors.sort(byLine)
  warnings.sort(byLine)
  return parsed
}

function unreadable(message: string): ParsedPlan {
  const parsed = parsePlan('')
  return { ...parsed, plan: { ...parsed.plan, missing: false, errors: [{ message }] } }
}

/**
 * Checks the Progress counts and the plan and phase statuses against the session rows, which are the source
 * of truth.
 */
function checkSummaries({ plan, outline, listings }: ParsedPlan): void {
  const warn = (line: number, message: string) => plan.warnings.push({ line, message })

  function check(
    owner: string,
    statuses: readonly string[],
    field: PlanField | undefined,
    sessions: Session[],
  ) {
    if (!field?.text) return
    const { line, text } = field
    const status = parseStatus(statuses, text)
    const complete = allFinished(sessions)
    if (!status) {
      const message = `${owner} has the unknown status ${quoted(text)}. Use one of ${statuses.join(', ')}.`
      plan.errors.push({ line, message })
    } else if (status !== 'abandoned' && complete !== (status === 'completed' || status === 'archived')) {
      const progress = `${sessions.filter(isFinished).length} of ${sessions.length} sessions are finished`
      warn(line, `${owner} is marked ${quoted(text)} but is ${complete ? '' : 'not '}complete: ${progress}.`)
    }
  }

  for (const [name, { line, text }] of outline.counts) {
    if (Number(/\d+/.exec(text)?.[0]) !== plan.counts[name])
      warn(
        line,
        `The Progress count "${name}" is stale: it says ${quoted(text)}, and the tables give ${plan.counts[name]}.`,
      )
  }
  check('The plan', PLAN_STATUSES, outline.status, plan.sessions)
  for (const { phase, section } of listings) {
    if (phase.sessions.length === 0) warn(phase.line, `Phase ${phase.id} has no sessions.`)
    else check(`Phase ${phase.id}`, PHASE_STATUSES, section.status, phase.sessions)
  }
}
