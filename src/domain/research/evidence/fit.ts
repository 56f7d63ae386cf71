/** Scores how well each sentence of a passage answers a question. */
import type { SourceDocument } from '../sources.js'
import type { TextRange } from './quotes.js'
import { isRow } from './rows.js'
import { sum, type WeightedConcept } from './search.js'
import { contextOf, LEADS_IN, sentencesOf, unitsOf, withoutNumber, type PassageSpan } from './sections.js'
import { termsOf } from './terms.js'

export interface RankedPassage {
  document: SourceDocument
  passage: PassageSpan
  score: number
}

export interface Excerpt extends TextRange {
  document: SourceDocument
  passage: PassageSpan
}

interface Sentence extends TextRange {
  /** The fraction of the question that it matches, counting its context. */
  strength: number
  /** `strength` plus the bonuses. */
  rank: number
}

export interface ScoredUnit {
  document: SourceDocument
  passage: PassageSpan
  text: string
  /** For each concept, the confidence that the unit, its title or its headings contain it. */
  presentInContext: number[]
  sentences: Sentence[]
  best: Sentence
  /** The units that it introduces, such as the bullets of its list. */
  introduces: TextRange[]
  /** The term that it defines, which stands above it. */
  term?: TextRange
  isNamedRow: boolean
}

export const MAX_EXCERPT_CHARS = 400
/** The weight of a word that is not in the sentence itself, by the nearest context that has it. */
const CONTEXT_WEIGHT = { heading: 0.8, neighbour: 0.75, unit: 0.6, passage: 0.4, document: 0.2 }
/** The penalty for a sentence that lacks the expected kind of answer, such as a number. */
const WRONG_KIND_FACTOR = 0.5
/** Bonuses to a sentence's rank: its BM25 score, a heading or label that matches the question, phrase matches, and a row that the question names. */
const BONUS = { score: 1.1, heading: 0.4, label: 0.6, phrase: 0.15, row: 0.5 }
/** A word in so few passages is a name, however it is typed. */
const MAX_NAME_PASSAGES = 4
/** A row's first cell, or a lead in bold, is the heading of its unit. */
const LABEL = /^\|[^|]*|^(?:[-*+] )?\*\*.+?\*\*/
/** The level of the heading that HTML's `<dt>` makes. */
const TERM_LEVEL = 7
const MAX_PHRASE_GAP_TERMS = 3

/** For each concept, the confidence that the text contains it. */
export function presence(concepts: WeightedConcept[], text: string): number[] {
  const terms = termsOf(text)
  return concepts.map(({ forms }) => terms.reduce((best, term) => Math.max(best, forms.get(term) ?? 0), 0))
}

/** The matched fraction of the question's weight. Each concept counts once, where it scores highest. */
function matchedShare(concepts: WeightedConcept[], ...places: [worth: number, presence: number[]][]): number {
  const matched = (index: number) =>
    Math.max(...places.map(([worth, present]) => worth * (present[index] ?? 0)))
  return (
    sum(concepts.map(({ weight }, index) => weight * matched(index))) /
    sum(concepts.map(({ weight }) => weight))
  )
}

export const relevance = (concepts: WeightedConcept[], text: string): number =>
  matchedShare(concepts, [1, presence(concepts, text)])

function headingFit(concepts: WeightedConcept[], heading: string): number {
  const terms = termsOf(heading)
  const asked = terms.filter((term) => concepts.some(({ forms }) => forms.has(term)))
  return relevance(concepts, heading) * Math.sqrt(asked.length / (terms.length || 1))
}

/** The share of the question's neighbouring words that are neighbours in the text too. */
function phraseFit(concepts: WeightedConcept[], text: string): number {
  const terms = termsOf(text)
  const places = concepts.map(({ forms }) => terms.flatMap((term, index) => (forms.has(term) ? [index] : [])))
  const isNear = (one: number, other: number) =>
    one !== other && Math.abs(one - other) <= MAX_PHRASE_GAP_TERMS
  const pairs = places.filter((positions, index) =>
    positions.some((one) => places[index + 1]?.some((next) => isNear(one, next))),
  )
  return pairs.length / Math.max(1, concepts.length - 1)
}

/** 1 for prose, and less for code and formulas, which repeat a question's words without answering it. */
function proseFactor(text: string): number {
  return isRow(text)
    ? 1
    : 1 - Math.min(0.3, (4 * (text.match(/[=_{}<>\\]|\w\(/g)?.length ?? 0)) / text.length)
}

/** Whether the question picks this row: by a short value of it, with its other names and numbers in the row or the title. */
function namesTheRow(concepts: WeightedConcept[], row: string, title: string): boolean {
  const shortValues = row
    .split('; ')
    .map((field) => field.replace(/^.*?: /, ''))
    .filter((value) => value.split(' ').length <= 3)
  const [inValues, inRow, inTitle] = [shortValues.join('\n'), row, title].map((text) =>
    presence(concepts, text).map((found) => found === 1),
  )
  const isKey = ({ partOf, passages }: WeightedConcept, index: number) =>
    (partOf !== undefined || passages <= MAX_NAME_PASSAGES) && inValues?.[index] && !inTitle?.[index]
  return (
    concepts.some(isKey) &&
    concepts.every(({ partOf }, index) => partOf === undefined || inRow?.[index] || inTitle?.[index])
  )
}

function paragraphAfter(text: string, offset: number): TextRange {
  const start = Math.min(text.length, offset + 2)
  const end = text.indexOf('\n\n', start)
  return { start, end: end < 0 ? text.length : end }
}

export function scoreUnits(
  concepts: WeightedConcept[],
  { document, passage, score }: RankedPassage,
  expected?: RegExp,
): ScoredUnit[] {
  if (passage.isPointer) return []
  const textOf = ({ start, end }: TextRange) => document.text.slice(start, end)
  const matched = (...texts: string[]) => presence(concepts, texts.join('\n'))
  const { headings, columns = '' } = passage
  const heading = headings.at(-1) ?? ''
  const inPassage = matched(withoutNumber(textOf(passage)))
  const inDocument = concepts.map(({ sources }) => Number(sources.has(document.id)))
  const passageRank =
    (BONUS.score * score) / sum(concepts.map(({ weight }) => weight)) +
    BONUS.heading * headingFit(concepts, heading)
  const units = unitsOf(document.text, passage)
  const level = document.headings?.find(([offset, marked]) => offset === passage.start && marked > 0)?.[1]
  const startsWithHeading =
    level !== undefined || (heading.endsWith('?') && withoutNumber(textOf(units[0] ?? passage)) === heading)
  // A heading or a table's header answers nothing, but its words count for the text under it.
  const quotable = units
    .slice(Number(startsWithHeading))
    .filter((unit) => units.length === 1 || textOf(unit) !== columns)
  return quotable.map((unit, index) => {
    const text = textOf(unit)
    const isNamedRow = isRow(text) && namesTheRow(concepts, text, document.title)
    const unitRank =
      BONUS.label * headingFit(concepts, LABEL.exec(text)?.[0] ?? '') + BONUS.row * Number(isNamedRow)
    const above = matched(heading, columns, isRow(text) ? document.title : '')
    const presentInContext = matched(...contextOf(document, passage), unit.lead, text)
    const sentences = sentencesOf(text, MAX_EXCERPT_CHARS).map(({ start, end }, position, all) => {
      const sentence = text.slice(start, end)
      const withNeighbours = text.slice(all[position - 1]?.start ?? start, all[position + 1]?.end ?? end)
      const strength =
        proseFactor(sentence) *
        (expected?.test(sentence) === false ? WRONG_KIND_FACTOR : 1) *
        matchedShare(
          concepts,
          [1, matched(withoutNumber(sentence))],
          [CONTEXT_WEIGHT.heading, above],
          [CONTEXT_WEIGHT.neighbour, matched(withNeighbours)],
          [CONTEXT_WEIGHT.unit, presentInContext],
          [CONTEXT_WEIGHT.passage, inPassage],
          [CONTEXT_WEIGHT.document, inDocument],
        )
      const rank = strength + passageRank + unitRank + BONUS.phrase * phraseFit(concepts, sentence)
      return { start: unit.start + start, end: unit.start + end, strength, rank }
    })
    const best = sentences.reduce((one, other) => (other.rank > one.rank ? other : one))
    const following = quotable.slice(index + 1)
    const listed = following.filter(({ lead }) => lead !== '' && textOf(best).endsWith(lead))
    const leadsOn = withoutNumber(text) === heading || (listed.length === 0 && LEADS_IN.test(text))
    const introduces = leadsOn ? [following[0] ?? paragraphAfter(document.text, unit.end)] : listed
    const term = index === 0 && level !== undefined && level >= TERM_LEVEL ? units[0] : undefined
    return { document, passage, text, presentInContext, sentences, best, introduces, term, isNamedRow }
  })
}
