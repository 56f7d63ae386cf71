/** What a run says of the plan, before it starts and once it ends. */
import { count, oneLine, shellWord } from '../../text.js'
import { blockersOf, labelOf, type ProjectPlan, type Session } from '../plan/index.js'
import { isOpen, type Ending } from './endings.js'

const MAX_LINES = 25
const MAX_NAMES = 10

function some(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items
}

export function whyInvalid({ missing, errors }: ProjectPlan): string | undefined {
  const [first] = errors
  if (missing) return 'There is no plan in .ctx/plan.md. Make one with `waggle project plan GOAL`.'
  if (!first) return undefined
  const where = first.line === undefined ? '' : `line ${first.line}: `
  return `.ctx/plan.md has ${count(errors.length, 'error')} (${where}${oneLine(first.message, 300)}). \`waggle project validate\` lists what to mend.`
}

export const whyNotRunnable = (plan: ProjectPlan): string | undefined =>
  whyInvalid(plan) ??
  (plan.status === 'abandoned'
    ? 'The plan is abandoned. Make another with `waggle project plan GOAL`, or set its Status to active.'
    : undefined)

export function summarize(plan: ProjectPlan, endings: Ending[]): string {
  const label = (key: string) => labelOf(plan, key)
  const ended = new Map(endings.map((ending) => [ending.key, ending]))
  const names = (end: Ending['end']) =>
    some(plan.order.filter((key) => ended.get(key)?.end === end).map(label), MAX_LINES).join(', ')
  const account = (ending?: Ending) =>
    `${ending?.why ? `: ${ending.why}` : ''}.${ending?.folder ? ` Its work is kept in ${ending.folder}.` : ''}`

  const blocked = ({ key }: Session) =>
    `${label(key)} is blocked${account(ended.get(key))} Run \`waggle project recover ${shellWord(label(key))}\`.`
  const withdrawn = (ending: Ending) => `${label(ending.key)} was not merged${account(ending)}`
  const unstarted = ({ key, status }: Session) => {
    const blockers = blockersOf(plan, key).map((blocker) => `${label(blocker.key)} (${blocker.status})`)
    if (blockers.length > 0)
      return `${label(key)} did not start: it waits for ${some(blockers, MAX_NAMES).join(', ')}.`
    return status === 'waiting'
      ? `${label(key)} did not start: its row says waiting. Set it to pending once it can.`
      : `${label(key)} is ready: \`waggle project next\` or \`waggle project run\` starts it.`
  }

  const open = plan.sessions.filter(({ key, status }) => isOpen(status) && !ended.has(key))
  const merged = endings.filter(({ folder }) => folder === undefined)
  const left = open.slice(0, MAX_LINES)
  const { completed, skipped, total } = plan.counts
  return [
    `${completed} of ${count(total, 'session')} completed${skipped > 0 ? `, ${skipped} skipped` : ''}.`,
    names('verified') && `Verified: ${names('verified')}.`,
    names('unverified') && `Unverified, for want of a check: ${names('unverified')}.`,
    ...some(plan.sessions.filter(({ status }) => status === 'blocked').map(blocked), MAX_LINES),
    ...some(endings.filter(({ end }) => end === 'withdrawn').map(withdrawn), MAX_LINES),
    ...some(
      merged.flatMap(({ key, why }) => (why ? `${label(key)}: ${why}.` : [])),
      MAX_LINES,
    ),
    ...left.map(unstarted),
    open.length > left.length &&
      `${open.length - left.length} more did not start: see \`waggle project status\`.`,
  ]
    .filter(Boolean)
    .join('\n')
}
