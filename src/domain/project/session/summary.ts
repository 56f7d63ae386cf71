/** The messages about a plan that a run gives when it refuses to start and when it ends. */
import { commands } from '../../commands.js'
import { withNext } from '../../errors.js'
import { count, oneLine, truncateList } from '../../text.js'
import { blockersOf, labelOf, type ProjectPlan, type Session } from '../plan/index.js'
import { PROJECT_CHECK } from './checks.js'
import { describeFinalFailure, type FinalVerdicts } from './final.js'
import { objectionIn } from '../../checks/remarks.js'
import { isOpen, type SessionOutcome } from './outcome.js'

const MAX_LINES = 25
const MAX_NAMES = 10
const OUTPUT_LINES = 8

export function whyInvalid({ missing, errors }: ProjectPlan): { message: string; next: string } | undefined {
  const [first] = errors
  if (missing)
    return { message: 'There is no plan in .ctx/plan.md. Make one first.', next: commands.projectPlan }
  if (!first) return undefined
  const where = first.line === undefined ? '' : `line ${first.line}: `
  return {
    message: `.ctx/plan.md has ${count(errors.length, 'error')} (${where}${oneLine(first.message, 300)}). Fix the plan.`,
    next: commands.projectValidate,
  }
}

export function whyNotRunnable(plan: ProjectPlan): string | undefined {
  const problem = whyInvalid(plan)
  if (problem) return withNext(problem)
  return plan.status === 'abandoned'
    ? `The plan is abandoned. Make another with \`${commands.projectPlan}\`, or set its Status to active.`
    : undefined
}

export const restoredNotice = (keys: string[]): string =>
  `The plan had lost the status of ${truncateList(keys, MAX_NAMES).join(', ')}, whose work is still in the folder. Marked as completed again. To redo a session, rewind its run.`

function describeProjectCheck(verdicts: FinalVerdicts): string | undefined {
  const verdict = verdicts.find(({ keys }) => keys.includes(PROJECT_CHECK))
  if (!verdict) return undefined
  const { result, needs, retried } = verdict
  if (result.passed) return `The project's check passes${retried ? ', but only on a retry' : ''}.`
  if (needs !== undefined) return `The project's check fails until you ${needs}.`
  const end = result.output
    .trim()
    .split('\n')
    .slice(-OUTPUT_LINES - 1, -1)
  return [`The project's check ${describeFinalFailure(verdict)}:`, `$ ${result.command}`, ...end]
    .map((line) => oneLine(line, 200))
    .join('\n  ')
}

export function summarize(plan: ProjectPlan, outcomes: SessionOutcome[], verdicts: FinalVerdicts): string {
  const label = (key: string) => labelOf(plan, key)
  const ended = new Map(outcomes.map((outcome) => [outcome.key, outcome]))
  const inOrder = plan.order.flatMap((key) => ended.get(key) ?? [])
  const listLine = (title: string, chosen: SessionOutcome[]) =>
    chosen.length > 0 &&
    `${title}: ${truncateList(
      chosen.map(({ key }) => label(key)),
      MAX_LINES,
    ).join(', ')}.`
  const endedAs = (wanted: SessionOutcome['end']) => inOrder.filter(({ end }) => end === wanted)
  const hadCheck = ({ remarks = [] }: SessionOutcome) => objectionIn(remarks) !== undefined
  const earlierPasses = verdicts
    .flatMap(({ keys, result }) => (result.passed ? keys : []))
    .filter((key) => key !== PROJECT_CHECK && !ended.has(key)).length
  // What the user must act on goes first, so that it is never cut.
  const remarkLines = [...endedAs('failing'), ...endedAs('unverified'), ...endedAs('verified')].flatMap(
    ({ key, end, remarks = [] }) =>
      remarks.length === 0
        ? []
        : `${label(key)}: ${remarks.join(' ')}${end === 'failing' ? ` Run \`${commands.projectRecover(label(key))}\`.` : ''}`,
  )
  const details = (outcome?: SessionOutcome) =>
    `${outcome?.why ? `: ${outcome.why}` : ''}.${outcome?.folder ? ` Its work is kept in ${outcome.folder}.` : ''}`

  const describeBlocked = ({ key }: Session) =>
    `${label(key)} is blocked${details(ended.get(key))} Run \`${commands.projectRecover(label(key))}\`.`
  const describeWithdrawn = (outcome: SessionOutcome) =>
    `${label(outcome.key)} was not merged${details(outcome)}`
  const describeUnstarted = ({ key, status }: Session) => {
    const blockers = blockersOf(plan, key).map((blocker) => `${label(blocker.key)} (${blocker.status})`)
    if (blockers.length > 0)
      return `${label(key)} did not start: it waits for ${truncateList(blockers, MAX_NAMES).join(', ')}.`
    return status === 'waiting'
      ? `${label(key)} did not start: its row says waiting. Set it to pending once it can.`
      : `${label(key)} is ready: \`${commands.projectNext}\` or \`${commands.projectRun}\` starts it.`
  }

  const open = plan.sessions.filter(({ key, status }) => isOpen(status) && !ended.has(key))
  const merged = outcomes.filter(({ folder }) => folder === undefined)
  const listed = open.slice(0, MAX_LINES)
  const { completed, skipped, total } = plan.counts
  return [
    `${completed} of ${count(total, 'session')} completed${skipped > 0 ? `, ${skipped} skipped` : ''}.`,
    listLine('Verified', endedAs('verified')),
    earlierPasses > 0 && `Still passing: the checks of ${count(earlierPasses, 'earlier session')}.`,
    listLine('Unverified', endedAs('unverified').filter(hadCheck)),
    listLine(
      'Unverified (no check)',
      endedAs('unverified').filter((outcome) => !hadCheck(outcome)),
    ),
    listLine('Failing', endedAs('failing')),
    describeProjectCheck(verdicts),
    ...truncateList(remarkLines, MAX_LINES),
    ...truncateList(
      plan.sessions.filter(({ status }) => status === 'blocked').map(describeBlocked),
      MAX_LINES,
    ),
    ...truncateList(outcomes.filter(({ end }) => end === 'withdrawn').map(describeWithdrawn), MAX_LINES),
    ...truncateList(
      merged.flatMap(({ key, why }) => (why ? `${label(key)}: ${why}.` : [])),
      MAX_LINES,
    ),
    ...listed.map(describeUnstarted),
    open.length > listed.length &&
      `${open.length - listed.length} more did not start: see \`${commands.projectStatus}\`.`,
  ]
    .filter(Boolean)
    .join('\n')
}
