/** The text shown to the user before and after a decision on a plan. */
import { commands, executorFlags } from '../../commands.js'
import type { Settings } from '../../run/settings.js'
import { clip, count, paragraphs, plainText, shortList } from '../../text.js'
import { projectCheckIn } from '../files/plan-sections.js'
import { bullets, fenced } from '../markdown.js'
import { isFinished, labelOf, type PlanProblem, type ProjectPlan, type Session } from '../plan/index.js'
import { hasStarted, normalizeName } from './layout.js'

const CHECKS_HEADING = '# Checks that will run'
const HOW_TO_EDIT = 'You can edit .ctx/plan.md, and the briefs in .ctx/sessions, before you decide.'

interface PlanReview {
  planText: string
  plan: ProjectPlan
  /** The check of each session that has one, by its key. */
  checks: Map<string, string>
  /** The part that says who executes each session. */
  executors?: string
  /** The plan as it was before this run. */
  previous: ProjectPlan
  remarks: string[]
  /** The section on the files that the plan was made from. */
  sources?: string
}

const withLineNumber = ({ line, message }: PlanProblem) =>
  clip(line ? `line ${line}: ${message}` : message, 600)

/** Why a plan cannot be approved. */
export const planErrors = (plan: ProjectPlan): string[] => plan.errors.map(withLineNumber)

const section = (title: string, items: string[]) => items.length > 0 && `${title}\n\n${bullets(items)}`

function describeChanges({ plan, previous }: PlanReview): string[] {
  const keys = new Set(plan.sessions.map(({ key }) => key))
  const names = new Set(plan.sessions.map(({ name }) => normalizeName(name)))
  const survives = (old: Session) =>
    hasStarted(old) ? keys.has(old.key) : names.has(normalizeName(old.name))
  const listLine = (label: string, sessions: Session[]) =>
    sessions.length > 0
      ? [`${label}: ${sessions.map(({ key, status }) => `${key} (${status})`).join(', ')}`]
      : []
  return [
    ...listLine(
      'Dropped',
      previous.sessions.filter((old) => !survives(old)),
    ),
    ...listLine(
      'Finished, and kept',
      previous.sessions.filter((old) => isFinished(old) && survives(old)),
    ),
  ]
}

export function reviewText(review: PlanReview): string {
  const { planText, plan, checks, remarks } = review
  const unfinished = plan.sessions.filter((session) => !isFinished(session)).map(({ key }) => key)
  const projectCheck = projectCheckIn(planText)
  const shown = plan.sessions.flatMap(({ key, status }) => {
    const check = status === 'skipped' ? undefined : checks.get(key)
    return check === undefined ? [] : [`${key}\n${fenced(check, 'sh')}`]
  })
  return `${paragraphs(
    plainText(planText).trim(),
    CHECKS_HEADING,
    projectCheck === undefined
      ? 'The project has no check of its own. To give it one, add `## Verify` and a code block to .ctx/plan.md.'
      : "The project's own check, under Verify above, at every landing and at the end.",
    ...shown,
    section(
      '# Sessions with no check, which will be reported as unverified',
      unfinished.filter((key) => !checks.has(key)),
    ),
    review.executors,
    review.sources,
    section('# What changes', [...describeChanges(review), ...remarks]),
    section('# This plan cannot be approved until .ctx/plan.md is fixed', planErrors(plan)),
    HOW_TO_EDIT,
  )}\n`
}

/** False for a project's other reviews, of changed checks and of a recovery, which take no edit. */
export const isDraftReview = (shown: string): boolean => shown.endsWith(`\n${HOW_TO_EDIT}\n`)

/** A review with another text of the plan above its checks. */
export const withPlanText = (shown: string, planText = ''): string =>
  `${plainText(planText).trim()}\n${shown.slice(shown.lastIndexOf(`\n${CHECKS_HEADING}\n`))}`

/**
 * Extracts the plan from an edited review. Undefined if the edit touches the checks below it, which come
 * from the briefs.
 */
export function extractEditedPlan(edited: string, shown: string): string | undefined {
  const split = (text: string) => plainText(text).split(`\n${CHECKS_HEADING}\n`)
  const [plan = '', below] = split(edited)
  return below === undefined || below.trim() === split(shown)[1]?.trim() ? `${plan.trim()}\n` : undefined
}

export function approvalResponse(plan: ProjectPlan, settings: Settings): string {
  const flags = executorFlags(settings)
  const labels = (...statuses: Session['status'][]) =>
    shortList(
      plan.sessions.filter(({ status }) => statuses.includes(status)).map(({ key }) => labelOf(plan, key)),
    )
  const [blocked, unfinished] = [labels('blocked'), labels('partial', 'in_progress')]
  const steps = [
    blocked && `\`${commands.projectRecover()}\` diagnoses what is blocked: ${blocked}.`,
    unfinished
      ? `To resume ${unfinished}, run \`${commands.projectNext}${flags}\`, which takes unfinished work first.`
      : plan.ready.length > 0 &&
        `\`${commands.projectNext}${flags}\` starts the first session, and \`${commands.projectRun}${flags}\` all of them.`,
    `\`${commands.projectStatus}\` shows the plan's progress.`,
  ]
  return paragraphs(
    `The plan in .ctx/plan.md is approved: ${count(plan.sessions.length, 'session')} in ${count(plan.phases.length, 'phase')}.`,
    steps.filter(Boolean).join('\n'),
  )
}
