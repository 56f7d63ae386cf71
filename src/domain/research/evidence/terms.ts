/** Tokenizes text for search. It is independent of language, so one index serves a mixed corpus. */
import { UNSPACED } from './quotes.js'

/** Korean has spaces, but joins its particles to the word. */
const BY_CHARACTER = String.raw`${UNSPACED}\p{sc=Hangul}`
/** 22.04 is one term, so that it does not match 21.04. */
const VERSION = String.raw`\d+(?:\.\d+)+`
const ASCII_TOKEN = new RegExp(`${VERSION}|[a-z\\d]+`, 'g')
/** Dashes, curly quotes and bullets are in no term, so text with them still takes the fast way. */
const NEEDS_FOLDING = /[^\p{ASCII}\u00a0\u2010-\u2023]/u
const TOKEN = new RegExp(`${VERSION}|[${BY_CHARACTER}]+|(?:(?![${BY_CHARACTER}])[\\p{L}\\p{N}\\p{M}])+`, 'gu')
const STARTS_BY_CHARACTER = new RegExp(`^[${BY_CHARACTER}]`, 'u')
/** Longer runs are hashes and encoded data. */
const MAX_WORD_CHARS = 48

export const isByCharacter = (token: string): boolean => STARTS_BY_CHARACTER.test(token)

/** Without letter case, accents and typography. */
export const fold = (text: string): string =>
  text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f\u00ad]/g, '')
    .replaceAll('ß', 'ss')
    .normalize('NFC')

/** Each character, and each pair of neighbours. */
export function ngramsOf(run: string): string[] {
  const characters = Array.from(run)
  return [...characters, ...characters.slice(1).map((second, index) => `${characters[index] ?? ''}${second}`)]
}

export const tokensOf = (text: string): string[] =>
  !NEEDS_FOLDING.test(text) ? (text.toLowerCase().match(ASCII_TOKEN) ?? []) : (fold(text).match(TOKEN) ?? [])

export function termsOf(text: string): string[] {
  const terms: string[] = []
  for (const token of tokensOf(text)) {
    if (token > '\u0dff' && isByCharacter(token)) terms.push(...ngramsOf(token))
    else if (token.length <= MAX_WORD_CHARS) terms.push(token)
  }
  return terms
}
