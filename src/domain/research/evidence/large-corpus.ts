/**
 * Extractive answers from a large corpus. There some sentence has most words of any short question, and the best one is
 * seldom the whole answer. So a match must stand out, and it is quoted with the text that follows it.
 */
import { MAX_EXCERPT_CHARS, type Excerpt, type RankedPassage, type ScoredUnit } from './fit.js'
import { sentencesOf, unitsOf } from './sections.js'

/** Up to this many passages, a match is seldom chance. */
export const SMALL_CORPUS_PASSAGES = 500

/** The signs of a real match, with their weights, and the sum that they must reach. */
const SIGNS = { score: 1, strength: 1, lead: 0.5, neighbours: 0.1 }
const MIN_CONFIDENCE = 1.6
const NEIGHBOURHOOD = { hits: 5, chars: 3000 }
const EXCERPT_CHARS = { first: 550, all: 800 }
/** A second passage is quoted if it ranks this high, against the first. */
const MIN_SECOND_RANK = 0.7

/** `best` has the best unit of each passage, in order. */
export function standsOut(
  [first, ...others]: ScoredUnit[],
  hits: RankedPassage[],
  passages: number,
): boolean {
  if (!first) return false
  const isNear = ({ document, passage }: RankedPassage) =>
    document.id === first.document.id && Math.abs(passage.start - first.passage.start) < NEIGHBOURHOOD.chars
  const confidence =
    // The score that chance gives grows with the logarithm of the corpus's size.
    (SIGNS.score * (hits[0]?.score ?? 0)) / Math.log(passages) +
    SIGNS.strength * first.best.strength +
    SIGNS.lead * (first.best.rank - (others.slice(0, NEIGHBOURHOOD.hits - 1).at(-1)?.best.rank ?? 0)) +
    SIGNS.neighbours * hits.slice(0, NEIGHBOURHOOD.hits).filter(isNear).length
  return confidence >= MIN_CONFIDENCE
}

/** The best sentence, with as many of its passage's as fit: those after it first, since an answer follows its subject. */
function around({ document, passage, best, introduces, term }: ScoredUnit, maxChars: number): Excerpt {
  const { text } = document
  const reach = { start: passage.start, end: Math.max(passage.end, introduces.at(-1)?.end ?? 0) }
  const isHeading = (start: number) =>
    start !== term?.start && document.headings?.some(([offset, level]) => offset === start && level > 0)
  const sentences = unitsOf(text, reach)
    .filter(({ start }) => !isHeading(start))
    .flatMap((unit) =>
      sentencesOf(text.slice(unit.start, unit.end), MAX_EXCERPT_CHARS).map(({ start, end }) => ({
        start: unit.start + start,
        end: unit.start + end,
      })),
    )
  const end = sentences.findLast((sentence) => sentence.end - best.start <= maxChars)?.end ?? 0
  const start =
    sentences.find((sentence) => Math.max(end, best.end) - sentence.start <= maxChars)?.start ?? best.start
  return { document, passage, start: Math.min(start, best.start), end: Math.max(end, best.end) }
}

export function quoteBest([first, ...others]: ScoredUnit[]): Excerpt[] {
  if (!first) return []
  const excerpts = [around(first, EXCERPT_CHARS.first)]
  const textOf = ({ document, start, end }: Excerpt) => document.text.slice(start, end)
  for (const unit of others
    .filter(({ best }) => best.rank >= MIN_SECOND_RANK * first.best.rank)
    .slice(0, 2)) {
    const room = EXCERPT_CHARS.all - excerpts.map(textOf).join('').length
    const excerpt = around(unit, room)
    const isRepeat = excerpts.some((other) =>
      textOf(other).includes(unit.document.text.slice(unit.best.start, unit.best.end)),
    )
    if (textOf(excerpt).length <= room && !isRepeat) excerpts.push(excerpt)
  }
  return excerpts
}
