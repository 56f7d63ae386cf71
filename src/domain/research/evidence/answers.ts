/** Extractive answers: picks the sentences that best match a question, if they match well enough. */
import type { SourceDocument } from '../sources.js'
import { scoreUnits, presence, MAX_EXCERPT_CHARS, type RankedPassage, type ScoredUnit } from './fit.js'
import { expectedAnswer } from './questions.js'
import type { TextRange } from './quotes.js'
import { isRow } from './rows.js'
import { sum, type WeightedConcept } from './search.js'
import { sentencesOf, type PassageSpan } from './sections.js'

interface Excerpt extends TextRange {
  document: SourceDocument
  passage: PassageSpan
}

/**
 * An answer must match `share + words / n` of a question of n words. Short questions need more, since one word of
 * two can match by chance.
 */
const THRESHOLD = { share: 0.3, words: 0.45 }
/**
 * `beside` is the bonus for a sentence next to the best one, which often completes it. Any other sentence
 * needs `apart` times the best rank.
 */
const EXTRA_SENTENCE = { beside: 0.2, apart: 0.8 }

const wordsIn = (concepts: WeightedConcept[]): number => sum(concepts.map(({ share }) => share))

/**
 * Column names recur in every row, so rarity is no guide. A row must match half the words, and every name
 * and number.
 */
function isRowEnough(concepts: WeightedConcept[], present: number[]): boolean {
  const missing = concepts.filter((_, index) => present[index] === 0)
  const missesNameOrNumber = missing.some(
    ({ forms, isName, share }) =>
      (isName && share === 1) || [...forms.keys()].some((form) => /^\d+$/.test(form)),
  )
  return !missesNameOrNumber && 2 * wordsIn(missing) <= wordsIn(concepts)
}

function isEnough(
  concepts: WeightedConcept[],
  { document, text, presentInContext, sentences }: ScoredUnit,
): boolean {
  if (isRow(text)) return isRowEnough(concepts, presentInContext)
  // "What colour is the pump?" is not answered by every sentence of a page about the pump.
  const inTitle = presence(concepts, document.title)
  const beyondTitle = presentInContext.filter((_, index) => inTitle[index] === 0)
  if (beyondTitle.length > 0 && sum(beyondTitle) === 0) return false
  const matchedWords = wordsIn(concepts.filter((_, index) => presentInContext[index] !== 0))
  if (matchedWords <= 1 && wordsIn(concepts) >= 2) return false
  const threshold = THRESHOLD.share + THRESHOLD.words / Math.max(1, wordsIn(concepts))
  return sentences.some(({ strength }) => strength >= threshold)
}

/** A sentence that may be quoted. */
interface QuoteCandidate extends Excerpt {
  score: number
  /** The sentence before it in its unit. */
  previous?: QuoteCandidate
}

function quoteCandidatesOf({ document, passage, sentences, best, introduces }: ScoredUnit): QuoteCandidate[] {
  const quotes: QuoteCandidate[] = []
  for (const [index, { start, end, rank }] of sentences.entries()) {
    const distance = index - sentences.indexOf(best)
    const score =
      distance === 0
        ? rank
        : Math.min(best.rank - 1e-6, rank + EXTRA_SENTENCE.beside / (distance > 0 ? distance : 1 - distance))
    quotes.push({ document, passage, start, end, score, previous: quotes.at(-1) })
  }
  const introduced = introduces.flatMap(({ start, end }) =>
    sentencesOf(document.text.slice(start, end), MAX_EXCERPT_CHARS)
      .slice(0, 1)
      .map((first) => ({ document, passage, start, end: start + first.end, score: best.rank })),
  )
  return [...quotes, ...introduced]
}

/** Adjacent sentences of a unit become one quote. */
function mergeAdjacent(chosen: QuoteCandidate[]): Excerpt[] {
  const startOf = ({ previous, start }: QuoteCandidate): number =>
    previous && chosen.includes(previous) ? startOf(previous) : start
  const endOf = (quote: QuoteCandidate): QuoteCandidate => {
    const next = chosen.find(({ previous }) => previous === quote)
    return next ? endOf(next) : quote
  }
  return [...new Set(chosen.map(endOf))].map((last) => ({
    document: last.document,
    passage: last.passage,
    start: startOf(last),
    end: last.end,
  }))
}

const textOf = ({ document, start, end }: Excerpt): string => document.text.slice(start, end)

/** Picks sentences, best first, up to the length limit of a quote. */
function choose(quotes: QuoteCandidate[], threshold: number): Excerpt[] {
  const chosen: QuoteCandidate[] = []
  for (const quote of quotes.toSorted((one, other) => other.score - one.score)) {
    const adjoins = chosen.some((other) => other.previous === quote || quote.previous === other)
    if ((!adjoins && quote.score < threshold) || chosen.some((other) => textOf(other) === textOf(quote)))
      continue
    const length = sum(mergeAdjacent([...chosen, quote]).map(({ start, end }) => end - start))
    if (length <= MAX_EXCERPT_CHARS) chosen.push(quote)
  }
  return mergeAdjacent(chosen)
}

/** Quotes from the best unit and from any that rank nearly as high, such as the rows of a series. */
export function extractAnswer(
  question: string,
  concepts: WeightedConcept[],
  candidates: RankedPassage[],
): Excerpt[] {
  const expected = expectedAnswer(question)
  const units = candidates
    .flatMap((candidate) => scoreUnits(concepts, candidate, expected))
    .sort((one, other) => other.best.rank - one.best.rank)
  const [first] = units
  if (!first || !isEnough(concepts, first)) return []
  const threshold = EXTRA_SENTENCE.apart * first.best.rank
  const isAsGood = (unit: ScoredUnit) =>
    isRow(unit.text)
      ? unit.best.strength >= first.best.strength
      : unit.best.rank >= threshold && isEnough(concepts, unit)
  return choose(units.filter(isAsGood).flatMap(quoteCandidatesOf), isRow(first.text) ? 0 : threshold)
}
