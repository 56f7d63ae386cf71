/** Extractive answers: picks the sentences that best match a question, if they match well enough. */
import {
  scoreUnits,
  presence,
  MAX_EXCERPT_CHARS,
  type Excerpt,
  type RankedPassage,
  type ScoredUnit,
} from './fit.js'
import { quoteBest, SMALL_CORPUS_PASSAGES, standsOut } from './large-corpus.js'
import { expectedAnswer } from './questions.js'
import { isRow } from './rows.js'
import { sum, type WeightedConcept } from './search.js'
import { sentencesOf } from './sections.js'

/**
 * An answer must match `share + words / n` of a question of n words. Short questions need more, since one word of
 * two can match by chance.
 */
const THRESHOLD = { share: 0.3, words: 0.45 }
/** The best units, of which one must match well enough. */
const UNITS_TRIED = 2
/**
 * `beside` is the bonus for a sentence next to the best one, which often completes it. Any other sentence
 * needs `apart` times the best rank.
 */
const EXTRA_SENTENCE = { beside: 0.2, apart: 0.8 }

const wordsIn = (concepts: WeightedConcept[]): number => sum(concepts.map(({ share }) => share))

/** Column names recur in every row, so rarity is no guide. A row must match every name and number, and half the other words. */
function isRowEnough(concepts: WeightedConcept[], present: number[]): boolean {
  const others = concepts.filter(({ partOf }) => partOf === undefined)
  const missing = concepts.filter((_, index) => present[index] === 0)
  return missing.every(({ partOf }) => partOf === undefined) && 2 * wordsIn(missing) <= wordsIn(others)
}

/** A name must be in the answer's source, if only in part, and a number in some source. */
const hasNamesAndNumbers = (concepts: WeightedConcept[], sourceId: string): boolean =>
  concepts.every(({ partOf, sources }) => {
    if (partOf === undefined) return true
    return /\d/.test(partOf)
      ? sources.size > 0
      : concepts.some((part) => part.partOf === partOf && part.sources.has(sourceId))
  })

function isEnough(
  concepts: WeightedConcept[],
  { document, text, presentInContext, sentences }: ScoredUnit,
): boolean {
  if (!hasNamesAndNumbers(concepts, document.id) || (isRow(text) && !isRowEnough(concepts, presentInContext)))
    return false
  if (isRow(text)) return true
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

function quoteCandidatesOf({
  document,
  passage,
  sentences,
  best,
  introduces,
  term,
}: ScoredUnit): QuoteCandidate[] {
  const quotes: QuoteCandidate[] = []
  for (const [index, { start, end, rank }] of sentences.entries()) {
    const distance = index - sentences.indexOf(best)
    const beside = Math.min(
      best.rank - 1e-6,
      rank + EXTRA_SENTENCE.beside / (distance > 0 ? distance : 1 - distance),
    )
    const hasTerm = index === 0 && term !== undefined && end - term.start <= MAX_EXCERPT_CHARS
    const score = distance === 0 ? best.rank : beside
    quotes.push({
      document,
      passage,
      start: hasTerm ? term.start : start,
      end,
      score,
      previous: quotes.at(-1),
    })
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
  passages: number,
): Excerpt[] {
  const expected = expectedAnswer(question)
  const all = candidates
    .flatMap((candidate) => scoreUnits(concepts, candidate, expected))
    .sort((one, other) => other.best.rank - one.best.rank)
  const isLarge = passages > SMALL_CORPUS_PASSAGES
  // A row that the question names is no chance match, and one that lacks what is asked for is none at all.
  const units = isLarge ? all.filter((unit) => !isRow(unit.text) || isEnough(concepts, unit)) : all
  const isData = ({ text, isNamedRow, document }: ScoredUnit) =>
    isNamedRow || (isRow(text) && units.every((unit) => unit.document === document))
  if (isLarge && units[0] && !isData(units[0])) {
    const best = units.filter(
      (unit, index) => units.findIndex(({ passage }) => passage === unit.passage) === index,
    )
    const isMatch =
      hasNamesAndNumbers(concepts, units[0].document.id) && standsOut(best, candidates, passages)
    return isMatch ? quoteBest(best.filter(({ document }) => hasNamesAndNumbers(concepts, document.id))) : []
  }
  const first = units.slice(0, UNITS_TRIED).find((unit) => isEnough(concepts, unit))
  if (!first) return []
  const threshold = EXTRA_SENTENCE.apart * first.best.rank
  const isAsGood = (unit: ScoredUnit) =>
    (isRow(unit.text) ? unit.best.strength >= first.best.strength : unit.best.rank >= threshold) &&
    isEnough(concepts, unit)
  return choose(units.filter(isAsGood).flatMap(quoteCandidatesOf), isRow(first.text) ? 0 : threshold)
}
