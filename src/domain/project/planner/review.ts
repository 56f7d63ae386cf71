/** What a person is told before and after they decide on a plan. */
import { clip, count, paragraphs, plainText } from '../../text.js'
import { bullets, fenced } from '../markdown.js'
import { isFinished, labelOf, type Fault, type ProjectPlan, type Session } from '../plan/index.js'
import { isBegun, plainName } from './layout.js'

const MAX_NAMED = 10
const CHECKS = '# Checks that will run'

interface Review {
  planText: string
  plan: ProjectPlan
  /** The check of each session that has one, by its key. */
  checks: Map<string, string>
  /** The plan as it was before this run. */
  previous: ProjectPlan
  remarks: string[]
}

export function someOf(names: string[], separator = ', '): string {
  const more = names.length > MAX_NAMED ? [`and ${names.length - MAX_NAMED} more`] : []
  return [...names.slice(0, MAX_NAMED), ...more].join(separator)
}

const located = ({ line, message }: Fault) => clip(line ? `line ${line}: ${message}` : message, 600)

/** Why a plan cannot be approved. */
export const faultsOf = (plan: ProjectPlan): string[] => plan.errors.map(located)

const section = (title: string, items: string[]) => items.length > 0 && `${title}\n\n${bullets(items)}`

function changesOf({ plan, previous }: Review): string[] {
  const keys = new Set(plan.sessions.map(({ key }) => key))
  const names = new Set(plan.sessions.map(({ name }) => plainName(name)))
  const lives = (old: Session) => (isBegun(old) ? keys.has(old.key) : names.has(plainName(old.name)))
  const told = (what: string, sessions: Session[]) =>
    sessions.length > 0
      ? [`${what}: ${sessions.map(({ key, status }) => `${key} (${status})`).join(', ')}`]
      : []
  return [
    ...told(
      'Dropped',
      previous.sessions.filter((old) => !lives(old)),
    ),
    ...told(
      'Finished, and kept',
      previous.sessions.filter((old) => isFinished(old) && lives(old)),
    ),
  ]
}

export function reviewText(review: Review): string {
  const { planText, plan, checks, remarks } = review
  const open = plan.sessions.filter((session) => !isFinished(session)).map(({ key }) => key)
  const shown = open.flatMap((key) => {
    const check = checks.get(key)
    return check === undefined ? [] : [`${key}\n${fenced(check, 'sh')}`]
  })
  return `${paragraphs(
    plainText(planText).trim(),
    CHECKS,
    paragraphs(...shown) || 'None.',
    section(
      '# Sessions with no check, which will be reported as unverified',
      open.filter((key) => !checks.has(key)),
    ),
    section('# What changes', [...changesOf(review), ...remarks]),
    section('# This plan cannot be approved until .ctx/plan.md is mended', faultsOf(plan)),
    'You can edit .ctx/plan.md, and the briefs in .ctx/sessions, before you decide.',
  )}\n`
}

/** The plan in an edited copy of the review. Undefined where the edit reaches below it, to what briefs decide. */
export function planInEdit(edited: string, shown: string): string | undefined {
  const split = (text: string) => plainText(text).split(`\n${CHECKS}\n`)
  const [plan = '', below] = split(edited)
  return below === undefined || below.trim() === split(shown)[1]?.trim() ? `${plan.trim()}\n` : undefined
}

export function approvalResponse(plan: ProjectPlan): string {
  const labels = (...statuses: Session['status'][]) =>
    someOf(
      plan.sessions.filter(({ status }) => statuses.includes(status)).map(({ key }) => labelOf(plan, key)),
    )
  const [blocked, unfinished] = [labels('blocked'), labels('partial', 'in_progress')]
  const steps = [
    blocked && `\`waggle project recover\` looks into what is blocked: ${blocked}.`,
    unfinished
      ? `To resume ${unfinished}, run \`waggle project next\`, which takes unfinished work first.`
      : plan.ready.length > 0 &&
        '`waggle project next` starts the first session, and `waggle project run` all of them.',
    '`waggle project status` shows how the plan stands.',
  ]
  return paragraphs(
    `The plan in .ctx/plan.md is approved: ${count(plan.sessions.length, 'session')} in ${count(plan.phases.length, 'phase')}.`,
    steps.filter(Boolean).join('\n'),
  )
}
