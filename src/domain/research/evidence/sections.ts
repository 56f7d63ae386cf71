/** Splits a document into passages for ranking, and a passage into units and sentences for quoting. */
import { oneLine } from '../../text.js'
import type { SourceDocument } from '../sources.js'
import type { TextRange } from './quotes.js'
import { isRow } from './rows.js'

export interface PassageSpan extends TextRange {
  /** The headings above it, outermost first. */
  headings: string[]
  /** The header of the Markdown table that it is part of. */
  columns?: string
  /** It is only a heading, or a line of a table of contents, and so says nothing. */
  isPointer?: true
}

/** A paragraph, a bullet, a table row or a heading. A quote never spans two units. */
interface TextUnit extends TextRange {
  /** The words that introduce it, such as those before its list. */
  lead: string
}

/** Short paragraphs are joined up to this size, and long ones are cut at twice it. */
const PASSAGE_CHARS = 700
const MAX_HEADING_CHARS = 160
/** A deeper outline says little more about a passage, and makes the index larger. */
const CONTEXT_HEADINGS = 3
const CONTENTS_LINE = /(?:\. ?){5}\s*\w+$/
const SECTION_NUMBER = /^(?:Chapter )?\d{1,2}(?:\.\d+)*[.;]?\s+(?=\p{Lu})/u
/** A line of code or a formula may be short and have no period, too. */
const NO_TITLE = /[=$<>{}|\\~]|\s[-/]\w|^\p{Ll}/u
const ENDS_A_STATEMENT = /[.!:;,。！：।]["”')）]?$/

const sentenceBreaks = new Intl.Segmenter('und', { granularity: 'sentence' })
/** An initial, a German ordinal or a title, whose period does not end the sentence. */
const ABBREVIATION = /(?:^|[\s(.])(?:\p{L}|\d{1,2}|Mrs?|Ms|Dr|Prof|St|Nr|No|vs|ca|bzw|Fig)\. *$/u
/** A question, a bold label or the introduction to a list means little alone, so it joins what follows. */
export const LEADS_IN = /(?:[:?：？]|\*\*|(?:the following|as follows)\.)\s*$/
const TABLE_ROW = /^\|/
const BULLET = /^(?:[-*+•]|\d{1,3}[.)])\s/
const PARAGRAPH_END = /\n\s*\n|$/g
/** A PDF has no empty line between its bullets. */
const UNIT_END = /\n\s*\n|\n(?=[•▪◦])|$/g
/** A `**` after a period belongs to that sentence, as a closing bracket would. */
const END_OF_EMPHASIS = /(?<=[.!?])[*_]+/g
const LINE_IN_A_SENTENCE = /(?<![\n|])\n(?![ \t]*(?:\n|[-*+•|]\s|\d+[.)]\s))/g

/** The number of a section is no fact, and must not match one in a question. */
export const withoutNumber = (heading: string): string => heading.replace(SECTION_NUMBER, '')

function trimmed(text: string, { start, end }: TextRange): TextRange {
  const slice = text.slice(start, end)
  return { start: end - slice.trimStart().length, end: start + slice.trimEnd().length }
}

/** Splits into parts of at most `maxChars`, preferring a sentence end, then a line end, a clause and a space. */
function splitAtBreaks(text: string, span: TextRange, maxChars: number): TextRange[] {
  const parts: TextRange[] = []
  let { start } = span
  while (span.end - start > maxChars) {
    const head = text.slice(start, start + maxChars)
    const length =
      [/^.*(?:[.!?|]\s|[。！？])/s, /^.*\n/s, /^.*(?:[;:,]\s|[；，、])/s, /^.*\s/s]
        .map((pattern) => pattern.exec(head)?.[0].length ?? 0)
        .find((found) => found > maxChars / 3) ?? (head.isWellFormed() ? maxChars : maxChars - 1)
    parts.push({ start, end: start + length })
    start += length
  }
  return [...parts, { start, end: span.end }]
    .map((part) => trimmed(text, part))
    .filter((part) => part.end > part.start)
}

/** A sentence longer than `maxChars` is split between its clauses. */
export function sentencesOf(text: string, maxChars: number): TextRange[] {
  if (isRow(text) || TABLE_ROW.test(text))
    return splitAtBreaks(text, { start: 0, end: text.length }, maxChars)
  const unwrapped = text
    .replace(LINE_IN_A_SENTENCE, ' ')
    .replace(END_OF_EMPHASIS, (marks) => ')'.repeat(marks.length))
  const sentences: TextRange[] = []
  let start = 0
  for (const { segment, index } of sentenceBreaks.segment(unwrapped)) {
    const end = index + segment.length
    const sentence = text.slice(start, end)
    const continues = [LEADS_IN, ABBREVIATION].some((sign) => sign.test(sentence))
    if (end < text.length && (continues || unwrapped[end] === '\n')) continue
    sentences.push(...splitAtBreaks(text, { start, end }, maxChars))
    start = end
  }
  return sentences
}

function* paragraphsOf(text: string, ends = PARAGRAPH_END): Generator<TextRange> {
  let start = 0
  for (const { 0: gap, index } of text.matchAll(ends)) {
    yield* splitAtBreaks(text, { start, end: index }, 2 * PASSAGE_CHARS)
    start = index + gap.length
  }
}

export function unitsOf(text: string, passage: TextRange): TextUnit[] {
  const body = text.slice(passage.start, passage.end)
  let introduction = ''
  return Array.from(paragraphsOf(body, UNIT_END), ({ start, end }) => {
    const [unit, lead] = [body.slice(start, end), introduction]
    if (!BULLET.test(unit)) introduction = LEADS_IN.test(unit) ? (unit.split(/[.!。！]\s/).at(-1) ?? '') : ''
    return { start: passage.start + start, end: passage.start + end, lead }
  })
}

interface SourceHeading {
  level: number
  title: string
  /** Has Markdown's `#`, and so is no text to quote. */
  isMarkup?: boolean
}

const GUESSED_HEADING_LEVEL = 99

/**
 * A Markdown heading, or else a guess: a short line with no final punctuation, above one
 * that has it.
 */
function headingOf(paragraph: string, next: string): SourceHeading | undefined {
  if (paragraph.length > MAX_HEADING_CHARS || paragraph.includes('\n')) return undefined
  const [, marks, title] = /^(#{1,6}) (.+)$/.exec(paragraph) ?? []
  if (marks && title) return { level: marks.length, title, isMarkup: true }
  const isTitle =
    /^[\p{L}\p{N}]/u.test(paragraph) &&
    !ENDS_A_STATEMENT.test(paragraph) &&
    !isRow(paragraph) &&
    !NO_TITLE.test(paragraph)
  return isTitle && ENDS_A_STATEMENT.test(next)
    ? { level: GUESSED_HEADING_LEVEL, title: paragraph }
    : undefined
}

/** Each section's title in the table of contents, by its number. It may be worded otherwise than the heading. */
function contentsTitles(paragraphs: string[]): Map<string, string> {
  const entries = paragraphs.flatMap((line) =>
    CONTENTS_LINE.test(line.slice(-40)) ? [/^(\d[\d.]*) (.+?)(?: ?\.){5}/.exec(line) ?? []] : [],
  )
  // A list of tables or figures comes later, and has the same numbers.
  return new Map(entries.reverse().map(([, number = '', title = '']) => [number, title]))
}

export function passagesOf({ text, headings: marked, unit }: SourceDocument): PassageSpan[] {
  const levels = new Map(marked?.filter(([, level]) => level > 0))
  const sectionEnds = new Map(marked?.filter(([, level]) => level < 0))
  // A PDF marks only the headings that are in a larger type.
  const mayGuess = levels.size === 0 || unit === 'page'
  const textOf = (span?: TextRange) => (span ? text.slice(span.start, span.end) : '')
  const paragraphs = [...paragraphsOf(text)]
  const listedAs = contentsTitles(unit === 'page' ? paragraphs.map(textOf) : [])
  const passages: PassageSpan[] = []
  let outline: SourceHeading[] = []
  let headings: string[] = []
  let columns: string | undefined
  let current: PassageSpan | undefined
  for (const [index, paragraph] of paragraphs.entries()) {
    const isContents = CONTENTS_LINE.test(textOf(paragraph).slice(-40))
    const level = levels.get(paragraph.start)
    const guessed =
      mayGuess && !isContents ? headingOf(textOf(paragraph), textOf(paragraphs[index + 1])) : undefined
    const heading: SourceHeading | undefined =
      level === undefined ? guessed : { level, title: oneLine(textOf(paragraph), MAX_HEADING_CHARS) }
    const isOwnPassage = isContents || isRow(textOf(paragraph))
    const ended = sectionEnds.get(paragraph.start)
    if (ended !== undefined) {
      outline = outline.filter(({ level }) => level < -ended)
      headings = headings.slice(0, outline.length)
      current = undefined
    }
    if (heading) {
      const listed = listedAs.get(/^\d[\d.]*(?= )/.exec(heading.title)?.[0] ?? 'none')
      if (listed && !heading.title.includes(listed)) heading.title += `: ${listed}`
      outline = [...outline.filter(({ level }) => level < heading.level), heading]
      // Copies, since a slice of a string keeps the whole document in memory for as long as the index lives.
      headings = outline.map(({ title }) => structuredClone(withoutNumber(title)))
    }
    const header = TABLE_ROW.test(textOf(paragraph))
      ? (columns ?? structuredClone(textOf(paragraph)))
      : undefined
    if (heading || isOwnPassage || header !== columns) current = undefined
    columns = header
    // Any other heading may be a fact, so it stays in its passage, where it can be quoted.
    if (heading?.isMarkup) continue
    const leadsIn =
      current?.isPointer === true ||
      withoutNumber(textOf(current)) === headings.at(-1) ||
      LEADS_IN.test(textOf(current))
    if (current && paragraph.end - current.start <= (leadsIn ? 3 : 1) * PASSAGE_CHARS) {
      current.end = paragraph.end
      if (current.isPointer) current.isPointer = undefined
    } else {
      const isPointer = isContents || level !== undefined || undefined
      const passage: PassageSpan = {
        start: paragraph.start,
        end: paragraph.end,
        headings,
        columns,
        isPointer,
      }
      passages.push(passage)
      current = isOwnPassage ? undefined : passage
    }
  }
  return passages
}

const knownPassages = new WeakMap<SourceDocument, PassageSpan[]>()

/** The passage that holds `offset`. A document is split once, since a long table takes seconds. */
export function passageAt(document: SourceDocument, offset: number): PassageSpan | undefined {
  const passages = knownPassages.get(document) ?? passagesOf(document)
  knownPassages.set(document, passages)
  return passages.findLast(({ start }) => start <= offset)
}

/** The text that is indexed with a passage to give it context: title, query, headings and table header. */
export const contextOf = (
  { title, query = '' }: SourceDocument,
  { headings, columns = '' }: PassageSpan,
): string[] => [...new Set([title, query, ...headings.slice(-CONTEXT_HEADINGS), columns])]
