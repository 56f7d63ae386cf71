/** The gaps that a report lists when the budget stops the research or the writing. */
import type { ReportInput } from '../report/input.js'
import {
  reportInputOf,
  withMeasuredRound,
  roundContextOf,
  withFinishedTasks,
  type FinishedTask,
} from './rounds.js'
import type { Ledger } from './index.js'
import type { Gap } from '../sources.js'

const budgetGap = (subject: string, event: string): Gap => ({
  kind: 'skipped',
  what: 'task',
  subject,
  reason: `The budget ran out before ${event}.`,
})

export const UNWRITTEN_REPORT_GAP = budgetGap(
  'report',
  'all of it was written, so findings are quoted in its place',
)

/**
 * `unfinished` has what each pending task verified. If it is empty, the budget ran out while planning the
 * next round.
 */
export function interimReportInput(
  ledger: Ledger,
  unfinished: ({ id: string } & Partial<FinishedTask>)[],
  now: string,
): ReportInput {
  const results = unfinished.map(({ id, findings = [], gaps = [] }): [string, FinishedTask] => [
    id,
    { status: 'completed', findings, gaps: [budgetGap(id, 'it was finished'), ...gaps] },
  ])
  const unplanned = budgetGap(`round ${roundContextOf(ledger).round}`, 'it was planned')
  const soFar =
    results.length > 0
      ? withMeasuredRound(withFinishedTasks(ledger, new Map(results), now), now)
      : { ...ledger, sourceGaps: [unplanned, ...ledger.sourceGaps] }
  return { ...reportInputOf(soFar, false), interim: true }
}
