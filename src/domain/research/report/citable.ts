/** What a report's text may cite: a finding that counts, or the fact that a question has none. */
import type { ScopeItem } from '../brief/index.js'
import { measureReport } from '../coverage.js'
import { isCounted, type Finding } from '../findings.js'
import { answersOf, interleave } from './aggregate.js'
import type { ReportInput } from './input.js'

export type Citable = Pick<
  Finding,
  | 'id'
  | 'question'
  | 'claim'
  | 'quote'
  | 'source_title'
  | 'surroundings'
  | 'query'
  | 'more_quotes'
  | 'calculation'
  | 'judge'
>

/** Its id has the form of a finding's, with a letter that no task has. */
export function unansweredOf(item: ScopeItem, { brief, findings }: ReportInput): Citable[] {
  const itemNumber = brief.scope_items.findIndex(({ id }) => id === item.id) + 1
  return answersOf(item, findings).flatMap(({ question, findings: found }, index) => {
    const claim = `This research found no source that answers the question: ${question}`
    return found.length > 0
      ? []
      : [
          {
            id: `u${itemNumber}.${index + 1}`,
            question,
            claim,
            quote: claim,
            source_title: 'The record of this research',
          },
        ]
  })
}

/** Each question's findings in turn, so that a list which is cut short still has some for all. */
export const countedFindingsOf = (item: ScopeItem, findings: readonly Finding[]): Finding[] =>
  interleave(answersOf(item, findings.filter(isCounted)).map((answer) => answer.findings))

export const researchedItems = ({ brief, coverage, findings }: ReportInput): ScopeItem[] =>
  measureReport(brief, coverage, findings).items.map(({ item }) => item)

export const allCitable = (input: ReportInput): Citable[] =>
  researchedItems(input).flatMap((item) => [
    ...countedFindingsOf(item, input.findings),
    ...unansweredOf(item, input),
  ])
