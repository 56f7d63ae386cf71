/** Cuts a document into the passages that are ranked, and a passage into the units and sentences that are quoted. */
import type { SourceDocument } from '../sources.js'
import type { Span } from './quotes.js'
import { isRow } from './rows.js'

export interface Section extends Span {
  /** The headings that it stands under, the outermost first. */
  headings: string[]
  /** The header of the Markdown table that it is part of. */
  columns?: string
}

/** A paragraph, a bullet, a table's row or a heading. No quote runs out of one. */
export interface Unit extends Span {
  /** The words that introduce it, such as those before its list. */
  lead: string
}

/** Short paragraphs are joined up to this size, and long ones are cut at twice it. */
const PASSAGE_CHARACTERS = 700
const MAX_HEADING_CHARS = 160
const ENDS_A_STATEMENT = /[.!:;,。！：।]["”')）]?$/

const sentenceBreaks = new Intl.Segmenter('und', { granularity: 'sentence' })
/** An initial, an ordinal as German writes it, or a title: the sentence goes on after its point. */
const ABBREVIATION = /(?:^|[\s(.])(?:\p{L}|\d{1,2}|Mrs?|Ms|Dr|Prof|St|Nr|No|vs|ca|bzw|Fig)\. *$/u
/** A question, a lead in bold, or the words before a list or an example say nothing alone. */
const LEADS_IN = /(?:[:?：？]|\*\*)\s*$/
const TABLE_ROW = /^\|/
const BULLET = /^(?:[-*+•]|\d{1,3}[.)])\s/
const PARAGRAPH_END = /\n\s*\n|$/g
/** A PDF has no empty line between its bullets. */
const UNIT_END = /\n\s*\n|\n(?=[•▪◦])|$/g
/** Markdown's `**` after a point closes the sentence, as a bracket would. */
const END_OF_EMPHASIS = /(?<=[.!?])[*_]+/g
const LINE_IN_A_SENTENCE = /(?<![\n|])\n(?![ \t]*(?:\n|[-*+•|]\s|\d+[.)]\s))/g

function trimmed(text: string, { start, end }: Span): Span {
  const slice = text.slice(start, end)
  return { start: end - slice.trimStart().length, end: start + slice.trimEnd().length }
}

/** Parts of at most `limit` characters, each ending at the strongest break that is near. */
function cut(text: string, span: Span, limit: number): Span[] {
  const parts: Span[] = []
  let { start } = span
  while (span.end - start > limit) {
    const head = text.slice(start, start + limit)
    const length =
      [/^.*(?:[.!?|]\s|[。！？])/s, /^.*\n/s, /^.*(?:[;:,]\s|[；，、])/s, /^.*\s/s]
        .map((pattern) => pattern.exec(head)?.[0].length ?? 0)
        .find((found) => found > limit / 3) ?? (head.isWellFormed() ? limit : limit - 1)
    parts.push({ start, end: start + length })
    start += length
  }
  return [...parts, { start, end: span.end }]
    .map((part) => trimmed(text, part))
    .filter((part) => part.end > part.start)
}

/** A sentence longer than `limit` is cut between its clauses. */
export function sentencesOf(text: string, limit: number): Span[] {
  if (isRow(text) || TABLE_ROW.test(text)) return cut(text, { start: 0, end: text.length }, limit)
  const unwrapped = text
    .replace(LINE_IN_A_SENTENCE, ' ')
    .replace(END_OF_EMPHASIS, (marks) => ')'.repeat(marks.length))
  const sentences: Span[] = []
  let start = 0
  for (const { segment, index } of sentenceBreaks.segment(unwrapped)) {
    const end = index + segment.length
    const sentence = text.slice(start, end)
    const goesOn = [LEADS_IN, ABBREVIATION].some((sign) => sign.test(sentence))
    if (end < text.length && (goesOn || unwrapped[end] === '\n')) continue
    sentences.push(...cut(text, { start, end }, limit))
    start = end
  }
  return sentences
}

function* paragraphsOf(text: string, ends = PARAGRAPH_END): Generator<Span> {
  let start = 0
  for (const { 0: gap, index } of text.matchAll(ends)) {
    yield* cut(text, { start, end: index }, 2 * PASSAGE_CHARACTERS)
    start = index + gap.length
  }
}

export function unitsOf(text: string, passage: Span): Unit[] {
  const body = text.slice(passage.start, passage.end)
  let introduction = ''
  return Array.from(paragraphsOf(body, UNIT_END), ({ start, end }) => {
    const [unit, lead] = [body.slice(start, end), introduction]
    if (!BULLET.test(unit)) introduction = LEADS_IN.test(unit) ? (unit.split(/[.!。！]\s/).at(-1) ?? '') : ''
    return { start: passage.start + start, end: passage.start + end, lead }
  })
}

interface Heading {
  level: number
  title: string
}

const UNMARKED = 7

/** Only Markdown marks its headings. Elsewhere one is a short line that is no statement, above one that is. */
function headingOf(paragraph: string, next: string): Heading | undefined {
  if (paragraph.length > MAX_HEADING_CHARS || paragraph.includes('\n')) return undefined
  const [, marks, title] = /^(#{1,6}) (.+)$/.exec(paragraph) ?? []
  if (marks && title) return { level: marks.length, title }
  const isTitle = /^[\p{L}\p{N}]/u.test(paragraph) && !ENDS_A_STATEMENT.test(paragraph) && !isRow(paragraph)
  return isTitle && ENDS_A_STATEMENT.test(next) ? { level: UNMARKED, title: paragraph } : undefined
}

export function sectionsOf(text: string): Section[] {
  const textOf = (span?: Span) => (span ? text.slice(span.start, span.end) : '')
  const paragraphs = [...paragraphsOf(text)]
  const sections: Section[] = []
  let outline: Heading[] = []
  let headings: string[] = []
  let columns: string | undefined
  let open: Section | undefined
  for (const [at, paragraph] of paragraphs.entries()) {
    const heading = headingOf(textOf(paragraph), textOf(paragraphs[at + 1]))
    const alone = isRow(textOf(paragraph))
    if (heading) {
      outline = [...outline.filter(({ level }) => level < heading.level), heading]
      // Copies, since a slice of a string keeps the whole document in memory for as long as the index lives.
      headings = outline.map(({ title }) => structuredClone(title))
    }
    const header = TABLE_ROW.test(textOf(paragraph))
      ? (columns ?? structuredClone(textOf(paragraph)))
      : undefined
    if (heading || alone || header !== columns) open = undefined
    columns = header
    // What only looks like a heading may be a fact, so it stays in its passage, where it can be quoted.
    if (heading && heading.level < UNMARKED) continue
    const leadsIn = textOf(open) === headings.at(-1) || LEADS_IN.test(textOf(open))
    if (open && paragraph.end - open.start <= (leadsIn ? 3 : 1) * PASSAGE_CHARACTERS) {
      open.end = paragraph.end
    } else {
      const section = { start: paragraph.start, end: paragraph.end, headings, columns }
      sections.push(section)
      open = alone ? undefined : section
    }
  }
  return sections
}

/** What says what a passage is about, beside its own words. */
export const contextOf = (
  { title, query = '' }: SourceDocument,
  { headings, columns = '' }: Section,
): string[] => [...new Set([title, query, ...headings, columns])]
