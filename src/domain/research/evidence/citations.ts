import type { Finding } from '../findings.js'
import type { SourceDocument } from '../sources.js'
import { findQuote } from './quotes.js'

/** Such as `notes/a.md, line 12`, `b.pdf, page 3` or `shop.db, row 2 of: SELECT …`. */
export function citationOf({ location, marks, unit, query }: SourceDocument, offset: number): string {
  const mark = marks.findLast(([from]) => from <= offset)
  const position = mark ? `${location}, ${unit} ${mark[1]}` : location
  return query === undefined ? position : `${position}${mark ? ' of' : ''}: ${query}`
}

interface FindingInput {
  id: string
  task: { id: string; scope_item_id: string }
  question: string
  claim: string
  quote: string
  document: SourceDocument
  /** The offset of the passage that was read, to pick the right match if the quote occurs more than once. */
  near?: number
}

/** The only constructor of a finding. Returns undefined unless the document contains the quote. */
export function makeFinding({
  id,
  task,
  question,
  claim,
  quote,
  document,
  near,
}: FindingInput): Finding | undefined {
  const span = findQuote(document.text, quote, near)
  return (
    span && {
      id,
      task_id: task.id,
      scope_item_id: task.scope_item_id,
      question,
      claim,
      quote: document.text.slice(span.start, span.end),
      source: citationOf(document, span.start),
      source_id: document.id,
      source_title: document.title,
      location: document.location,
    }
  )
}
