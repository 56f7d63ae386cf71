/** Turns what a model proposes into a finding, if its quotes are in their sources and the rules pass its claim. */
import { oneLine } from '../../text.js'
import { ruleProblem } from '../claims/rules.js'
import { citeQuote, locateQuote } from '../evidence/citations.js'
import { claimOf, type CitedQuote, type Finding } from '../findings.js'
import type { SourceDocument } from '../sources.js'
import type { ResearchTask } from '../task.js'
import type { ShownPassage } from './log.js'
import type { ProposedFinding } from './proposal.js'

const MAX_QUOTE_CHARS = 1500
const MAX_CLAIM_CHARS = 1000

interface RecordContext {
  task: ResearchTask
  passages: Omit<ShownPassage, 'end'>[]
  documents: Map<string, SourceDocument>
}

/** A model may mistake a passage's number, so the other passages' sources are tried too. */
function citedQuote(
  { passage, quote }: Pick<ProposedFinding, 'passage' | 'quote'>,
  { passages, documents }: RecordContext,
): CitedQuote | string {
  if (quote.length > MAX_QUOTE_CHARS) return 'Its quote is too long. Copy one to three sentences.'
  const named = passages[passage - 1]
  const tried = new Set<string>()
  for (const { sourceId, start } of named ? [named, ...passages] : passages) {
    const document = tried.has(sourceId) ? undefined : documents.get(sourceId)
    tried.add(sourceId)
    const span = document && locateQuote(document, quote, start)
    if (span) return citeQuote(document, span)
  }
  return `No passage has its quote "${oneLine(quote, 40)}". Copy a whole sentence or row exactly, with nothing left out.`
}

function figureOf({ figure }: ProposedFinding): Finding['figure'] {
  if (!figure) return undefined
  const tidy = (text?: string | null) => oneLine(text ?? '', 200)
  const [measure, date] = [tidy(figure.measure), tidy(figure.date)]
  return {
    label: tidy(figure.label),
    ...(measure && { measure }),
    value: figure.value,
    unit: tidy(figure.unit),
    ...(date && { date }),
  }
}

/** The finding, which has no id yet, or what is wrong with it. A lead has no question. */
export function checkedFinding(proposed: ProposedFinding, context: RecordContext): Finding | string {
  const { task } = context
  const question = proposed.question === 0 ? '' : task.questions[proposed.question - 1]
  if (question === undefined) return `There is no question ${proposed.question}.`
  const claim = oneLine(proposed.claim)
  if (claim === '' || claim.length > MAX_CLAIM_CHARS) return 'Its claim must be one or two sentences.'
  const figure = figureOf(proposed)
  if (figure?.label === '') return 'Its figure needs a label.'

  const quotes: CitedQuote[] = []
  for (const each of [proposed, ...(proposed.more_quotes ?? [])]) {
    const cited = citedQuote(each, context)
    if (typeof cited === 'string') return cited
    if (!quotes.some(({ quote, source }) => quote === cited.quote && source === cited.source))
      quotes.push(cited)
  }
  const [first, ...more_quotes] = quotes as [CitedQuote, ...CitedQuote[]]
  const calculation = oneLine(proposed.calculation ?? '')
  const finding: Finding = {
    id: task.id,
    task_id: task.id,
    scope_item_id: task.scope_item_id,
    question,
    claim,
    ...first,
    ...(more_quotes.length > 0 && { more_quotes }),
    ...(calculation && { calculation }),
    ...(figure && { figure }),
  }
  return ruleProblem(claimOf(finding)) ?? finding
}
