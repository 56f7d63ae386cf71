/** Sorts findings by the judge's verdicts, and decides whether a task that has stopped should go on. */
import { oneLine, paragraphs } from '../../text.js'
import type { Verdict } from '../claims/claim.js'
import { verdictProblem } from '../claims/judge.js'
import { quotesOf, type CitedQuote, type Finding, type Refusal } from '../findings.js'
import type { ResearchTask } from '../task.js'
import { isLead, type TaskLog } from './log.js'

export interface SortedFindings {
  findings: Finding[]
  leads: Finding[]
  refused: Refusal[]
}

/** A true claim that does not answer its question becomes a lead. One with no verdict is unjudged, not false. */
export function sortedByVerdict(judged: [Finding, Verdict | undefined][]): SortedFindings {
  const sorted: SortedFindings = { findings: [], leads: [], refused: [] }
  for (const [finding, verdict] of judged) {
    if (isLead(finding)) sorted.leads.push(finding)
    else if (!verdict) sorted.findings.push({ ...finding, verdict: 'unjudged' })
    else if (!verdict.supported)
      sorted.refused.push({
        claim: finding.claim,
        reason: verdictProblem(verdict, { mustAnswer: true }) ?? '',
      })
    else if (!verdict.answers) sorted.leads.push(finding)
    else sorted.findings.push({ ...finding, verdict: 'supported', judge: verdict.judge })
  }
  return sorted
}

export const hasTriedNothing = ({ findings, searches }: TaskLog): boolean =>
  findings.length === 0 && searches.length === 0

const NOTHING_TRIED =
  'Nothing is recorded, and your reply itself is not published. Call __record__ with what the passages answer, or search with other words. If the sources have no answer, say so.'
const ONE_SOURCE =
  'This is an overview, but all your findings come from one source. Record what the other sources add, or where they differ. If they add nothing, say so.'

/** What to tell a task that has stopped, if anything. `isFirst` allows the reminders, which are given once. */
export function feedbackFor(
  task: ResearchTask,
  log: TaskLog,
  { findings, leads, refused }: SortedFindings,
  isFirst: boolean,
): string | undefined {
  const open = task.questions.flatMap((question, index) =>
    findings.some((found) => found.question === question) ? [] : [index + 1],
  )
  const problems = [
    ...refused.map(({ claim, reason }) => `- "${oneLine(claim, 100)}": ${reason}`),
    ...leads
      .filter((lead) => !isLead(lead))
      .map(
        ({ claim }) =>
          `- "${oneLine(claim, 100)}": It is true, but the judge does not see that it answers its question. If it needs a link from another passage, give that in more_quotes.`,
      ),
  ]
  if (open.length > 0 && problems.length > 0)
    return paragraphs(
      `A judge read your findings with their quotes, and these do not count:\n${problems.slice(-8).join('\n')}`,
      `Still unanswered: question ${open.join(', ')}. Record a claim that its quotes state, search further, or say that the sources have no answer.`,
    )
  if (!isFirst) return undefined
  if (hasTriedNothing(log)) return NOTHING_TRIED
  const cited = new Set(findings.flatMap(quotesOf<CitedQuote>).map(({ source_id }) => source_id))
  const shown = new Set(log.passages.map(({ sourceId }) => sourceId))
  return task.kind === 'overview' && cited.size === 1 && shown.size > 1 ? ONE_SOURCE : undefined
}
