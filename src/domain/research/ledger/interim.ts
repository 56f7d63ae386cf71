/** What a report says when the budget cuts the research, or the report itself, short. */
import type { ReportInput } from '../report/input.js'
import { dossierOf, measured, planningOf, withEnded, type TaskEnd } from './rounds.js'
import type { Ledger } from './index.js'
import type { Gap } from '../sources.js'

const forLackOfBudget = (subject: string, loss: string): Gap => ({
  kind: 'skipped',
  what: 'task',
  subject,
  reason: `The budget ran out before ${loss}.`,
})

export const UNWRITTEN = forLackOfBudget(
  'report',
  'all of it was written, so findings are quoted in its place',
)

/** `unfinished` has what each pending task verified. With none, it was the next round's plan that was cut. */
export function interimDossier(
  ledger: Ledger,
  unfinished: ({ id: string } & Partial<TaskEnd>)[],
  now: string,
): ReportInput {
  const ends = unfinished.map(({ id, findings = [], gaps = [] }): [string, TaskEnd] => [
    id,
    { status: 'completed', findings, gaps: [forLackOfBudget(id, 'it was finished'), ...gaps] },
  ])
  const unplanned = forLackOfBudget(`round ${planningOf(ledger).round}`, 'it was planned')
  const soFar =
    ends.length > 0
      ? measured(withEnded(ledger, new Map(ends), now), now)
      : { ...ledger, sourceGaps: [unplanned, ...ledger.sourceGaps] }
  return { ...dossierOf(soFar, false), interim: true }
}
