import type { Surroundings } from '../claims/claim.js'
import type { CitedQuote } from '../findings.js'
import type { SourceDocument } from '../sources.js'
import { findQuote, type TextRange } from './quotes.js'
import { isRow } from './rows.js'
import { passageAt, type PassageSpan } from './sections.js'

const SURROUNDING_CHARS = { before: 500, after: 250 }

/** Such as `notes/a.md, line 12`, `b.xlsx, row 3 (Prices)` or `shop.db, row 2 of: SELECT …`. */
export function citationOf(
  { location, marks, unit, query, headings, text }: SourceDocument,
  offset: number,
): string {
  const mark = marks.findLast(([from]) => from <= offset)
  const position = mark ? `${location}, ${unit} ${mark[1]}` : location
  if (query !== undefined) return `${position}${mark ? ' of' : ''}: ${query}`
  const [sheetAt] = (unit === 'row' && headings?.findLast(([from]) => from <= offset)) || []
  return sheetAt === undefined
    ? position
    : `${position} (${text.slice(sheetAt, paragraphAround(text, { start: sheetAt, end: sheetAt }).end)})`
}

export function paragraphAround(text: string, { start, end }: TextRange): TextRange {
  const [before, after] = [text.lastIndexOf('\n\n', start - 1), text.indexOf('\n\n', end)]
  return { start: before < 0 ? 0 : before + 2, end: after < 0 ? text.length : after }
}

/** Cuts fall between words, so that they make no new figure. */
function textBefore(text: string, offset: number): string {
  const cut = text.slice(Math.max(0, offset - SURROUNDING_CHARS.before), offset)
  return offset <= SURROUNDING_CHARS.before ? cut : `…${cut.replace(/^[!-~]*/, '').toWellFormed()}`
}

function textAfter(text: string, offset: number): string {
  const cut = text.slice(offset, offset + SURROUNDING_CHARS.after)
  return offset + cut.length === text.length ? cut : `${cut.replace(/[!-~]*$/, '').toWellFormed()}…`
}

/** A row's neighbours are about something else. What explains it stands above its table. */
function aroundRow(text: string, span: TextRange, row: TextRange): Omit<Surroundings, 'headings'> {
  let above = row
  while (above.start > 0 && isRow(text.slice(above.start, above.end)))
    above = paragraphAround(text, { start: above.start - 2, end: above.start - 2 })
  const lead = isRow(text.slice(above.start, above.end)) ? '' : `${textBefore(text, above.end)}\n\n`
  const gap = lead !== '' && above.end + 2 < row.start ? '…\n\n' : ''
  return {
    before: lead + gap + textBefore(text.slice(row.start), span.start - row.start),
    after: textAfter(text.slice(0, row.end), span.end),
  }
}

/** `passage` is the one that holds the quote, if the caller has it. */
function surroundingsOf(document: SourceDocument, span: TextRange, passage?: PassageSpan): Surroundings {
  const { text, query, schema = '' } = document
  const around = { before: textBefore(text, span.start), after: textAfter(text, span.end) }
  if (query !== undefined) return { headings: schema, ...around }
  const { headings = [], columns = '' } = passage ?? passageAt(document, span.start) ?? {}
  const row = paragraphAround(text, span)
  return {
    headings: [...headings, columns].filter(Boolean).join(' > '),
    ...(isRow(text.slice(row.start, row.end)) ? aroundRow(text, span, row) : around),
  }
}

/**
 * Where the quote is in the document, first from `near` on. A query's result is quoted in whole rows, however short,
 * since its labels must be told from its values.
 */
export function locateQuote({ text, query }: SourceDocument, quote: string, near = 0): TextRange | undefined {
  const span = findQuote(text, quote, near)
  if (query === undefined) return span
  const row = `\n\n${text}\n\n`.indexOf(`\n\n${quote.trim()}\n\n`)
  return row >= 0 ? { start: row, end: row + quote.trim().length } : span && paragraphAround(text, span)
}

/** The only constructor of a cited quote. Its text is the source's own. */
export const citeQuote = (document: SourceDocument, span: TextRange, passage?: PassageSpan): CitedQuote => ({
  quote: document.text.slice(span.start, span.end),
  source: citationOf(document, span.start),
  source_id: document.id,
  source_title: document.title,
  location: document.location,
  surroundings: surroundingsOf(document, span, passage),
  ...(document.query !== undefined && { query: document.query }),
})
