/** Turns a question into what to look for: each of its words, in every form that the sources use. */
import { detectLanguage } from '../language.js'
import { grammarOf, isIrregular, type Grammar } from './languages.js'
import type { PassageIndex } from './passage-index.js'
import { subjectOf } from './questions.js'
import { otherWordsFor } from './synonyms.js'
import { ngramsOf, isByCharacter, tokensOf } from './terms.js'

export interface Concept {
  /** The index terms that match it, each with a confidence of up to 1. */
  forms: Map<string, number>
  /** Its weight as a fraction of one word: below 1 for a character, a pair, or a part of a compound. */
  share: number
  /** Capitalized: a name or a German noun. A source may paraphrase the rest of a question, but seldom these. */
  isName?: boolean
  /** The name or number that it is part of. No other word can stand for one. */
  partOf?: string
}

/** A shorter common prefix is likely to be a coincidence. */
const MIN_ROOT_CHARS = 4
const INFLECTED_MATCH = 0.95
const RELATED_MATCH = 0.7
/** A word of two characters adds up to about one. A compound counts mostly by its parts. */
const SHARE = { character: 0.2, pair: 0.5, compound: 0.2 }

const NAME = /(?<=[^.?!\s]\s+)(?:\p{Lu}[\p{L}\p{M}]+|[B-HJ-Z](?![\p{L}\p{N}]))/gu

const FULL_NAME = new RegExp(`${NAME.source}(?:[ -]\\p{Lu}[\\p{L}\\p{M}]+)*`, 'gu')
/** Such as 2024, 3.11 or ext4, but not 15th. */
const NUMBER = /^[\d.]+$|\p{L}\d/u

const wordBreaks = new Intl.Segmenter('und', { granularity: 'word' })

/** The segmenter leaves these joined to their word. */
const KOREAN_ENDING = /(?<=..)(은|는|이|가|을|를|의|에서|에|입니까|인가요?)$/

const wordsOf = (token: string): string[] =>
  isByCharacter(token)
    ? Array.from(wordBreaks.segment(token.replace(KOREAN_ENDING, '')), ({ segment }) => segment)
    : [token]

function commonPrefix(one: string, other: string): number {
  let length = 0
  while (length < one.length && one[length] === other[length]) length += 1
  return length
}

function formsOf(word: string, indexes: PassageIndex[], { stem, isStopWord }: Grammar): Map<string, number> {
  const forms = new Map([[word, 1]])
  // 3.11 is also 3.11.2.
  if (/^\d+\.\d+$/.test(word))
    for (const index of indexes)
      for (const term of index.terms()) if (term.startsWith(`${word}.`)) forms.set(term, RELATED_MATCH)
  if (word.length < 3 || /\d/.test(word)) return forms
  const root = stem(word)
  for (const index of indexes) {
    for (const term of index.terms()) {
      const common = commonPrefix(word, term)
      const inCompound = root.length > MIN_ROOT_CHARS && term.includes(root)
      if (
        (common < 2 && !inCompound && !isIrregular(word) && !isIrregular(term)) ||
        term === word ||
        isStopWord(term)
      )
        continue
      const isDerived = common > MIN_ROOT_CHARS && common >= 0.6 * Math.max(word.length, term.length)
      if ((common >= root.length - 1 || isIrregular(word) || isIrregular(term)) && stem(term) === root)
        forms.set(term, INFLECTED_MATCH)
      else if (inCompound || isDerived) forms.set(term, RELATED_MATCH)
    }
  }
  return forms
}

/** Splits "Sauerstoffgehalt" into "Sauerstoff" and "Gehalt", if the sources contain at least one of them. */
function splitCompound(word: string, indexes: PassageIndex[], { stem }: Grammar): string[] {
  const isKnown = (part: string) => indexes.some((index) => index.has(part) || index.has(stem(part)))
  let best = { parts: [word], known: MIN_ROOT_CHARS + 1 }
  for (let at = MIN_ROOT_CHARS; at <= word.length - MIN_ROOT_CHARS; at += 1) {
    const parts = [word.slice(0, at), word.slice(at)]
    const known = parts.filter(isKnown).join('').length
    if (known > best.known) best = { parts, known }
  }
  return best.parts
}

function conceptsOfWord(word: string, indexes: PassageIndex[], grammar: Grammar): Concept[] {
  const forms = formsOf(word, indexes, grammar)
  const parts = splitCompound(word, indexes, grammar)
  if (parts.length === 1) return [{ forms, share: 1 }]
  return [
    { forms, share: SHARE.compound },
    ...parts.map((part) => ({
      forms: new Map([...formsOf(part, indexes, grammar), ...forms]),
      share: (1 - SHARE.compound) / parts.length,
    })),
  ]
}

/** Word breaks are unreliable in scripts without spaces, so match characters and pairs of characters instead. */
const conceptsOfRun = (run: string, { isStopWord }: Grammar): Concept[] =>
  wordsOf(run)
    .map((word) => (isStopWord(word) ? ' ' : word))
    .join('')
    .split(' ')
    .flatMap(ngramsOf)
    .map((gram) => ({ forms: new Map([[gram, 1]]), share: gram.length === 1 ? SHARE.character : SHARE.pair }))

/** The terms of a word's English synonyms, and of their inflections. */
const synonymForms = (word: string, question: string, indexes: PassageIndex[], grammar: Grammar) =>
  otherWordsFor(word, question)
    .flatMap((other) => [...formsOf(other, indexes, grammar)])
    .flatMap(([term, confidence]): [string, number][] =>
      confidence > RELATED_MATCH ? [[term, RELATED_MATCH]] : [],
    )

export function conceptsOf(question: string, indexes: PassageIndex[], language?: string): Concept[] {
  const tokens = [...new Set(tokensOf(subjectOf(question)))]
  const grammar = grammarOf(tokens.flatMap(wordsOf), [language ?? [], detectLanguage(question)].flat())
  const names = new Set(question.match(NAME)?.flatMap(tokensOf))
  // German gives every noun a capital.
  const fullNames = grammar.language === 'de' ? [] : (question.match(FULL_NAME) ?? [])
  return tokens
    .filter((token) => !grammar.isStopWord(token))
    .flatMap((token) => {
      if (isByCharacter(token)) return conceptsOfRun(token, grammar)
      const partOf = NUMBER.test(token) ? token : fullNames.find((name) => tokensOf(name).includes(token))
      const synonyms =
        grammar.language === 'en' && partOf === undefined
          ? synonymForms(token, question, indexes, grammar)
          : []
      return conceptsOfWord(token, indexes, grammar).map(({ forms, share }) => ({
        forms: new Map([...synonyms, ...forms]),
        share,
        isName: names.has(token),
        // A name that no source has is not found by a piece of it.
        partOf: partOf !== undefined && share < 1 && share !== SHARE.compound ? undefined : partOf,
      }))
    })
}
