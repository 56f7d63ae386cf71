/** Finds a quote in its source, tolerating only differences of typography and line breaks. */

export interface TextRange {
  start: number
  end: number
}

/** Scripts that put no space between words, so a line may break anywhere. */
export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー`

/** Counts letters and digits. A shorter quote, such as "in 2024", could be from any text and proves nothing. */
const MIN_QUOTE_CHARS = 10
/** A longer quote makes a pattern too large to compile, so it must match exactly. */
const MAX_PATTERN_CHARS = 2000

const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}\u3001-\u303f\uff01-\uff60]`, 'u')
const DENSE_LETTERS = new RegExp(`[${UNSPACED}\\p{sc=Hangul}]`, 'gu')
const WORD_CHARACTER = String.raw`[^\P{L}${UNSPACED}]`
const SPLITS_A_WORD = new RegExp(
  String.raw`(?<=${WORD_CHARACTER})${WORD_CHARACTER}|(?<=\p{Nd})[.,]?\p{Nd}|(?<=\p{Nd}[.,])\p{Nd}`,
  'uy',
)

const TYPOGRAPHY = /\u00ad\s*|[\u200b\u2060\ufeff]|[‘’‚‛‹›“”„‟«»‐‑…ﬀ-ﬆ]|\P{M}\p{M}+/gu

function plainForm(typeset: string): string {
  if (/^[\u00ad\u200b\u2060\ufeff]/.test(typeset)) return ''
  if (/^[‘’‚‛‹›]$/.test(typeset)) return "'"
  if (/^[“”„‟«»]$/.test(typeset)) return '"'
  if (/^[‐‑]$/.test(typeset)) return '-'
  return typeset.normalize(/^[…ﬀ-ﬆ]/.test(typeset) ? 'NFKC' : 'NFC')
}

/** The text with plain typography, and a function that maps its offsets back to the original. */
function withoutTypography(text: string) {
  const shifts: { from: number; by: number }[] = []
  let by = 0
  const plain = text.replace(TYPOGRAPHY, (typeset, offset: number) => {
    const replacement = plainForm(typeset)
    by += typeset.length - replacement.length
    shifts.push({ from: offset + typeset.length - by, by })
    return replacement
  })
  const originalOffset = (offset: number) => offset + (shifts.findLast(({ from }) => from <= offset)?.by ?? 0)
  return { plain, originalOffset }
}

/** The pattern for what the source may have between two adjacent characters of a quote. */
function gapPattern(before: string, after: string, spaced: boolean): string {
  if (UNSPACED_CHARACTER.test(before + after)) return String.raw`\s*`
  if (spaced) return String.raw`\s+`
  if (!/\p{L}/u.test(after)) return ''
  if (before === '-') return String.raw`\s*`
  return /\p{L}/u.test(before) ? String.raw`(?:-\s+)?` : ''
}

function patternFor(quote: string): RegExp {
  let pattern = ''
  let before = ''
  for (const [, space, character = ''] of quote.matchAll(/(\s*)(\S)/gu)) {
    if (before) pattern += gapPattern(before, character, space !== '')
    pattern += character.replace(/[\\^$.*+?()[\]{}|/]/, '\\$&')
    before = character
  }
  return new RegExp(pattern, 'gu')
}

function splitsAWord(text: string, offset: number): boolean {
  SPLITS_A_WORD.lastIndex = offset
  return SPLITS_A_WORD.test(text)
}

/** "5 million" must not match in "25 million", nor "safe" in "unsafe". */
const isOnWordBoundaries = (text: string, { start, end }: TextRange) =>
  !splitsAWord(text, start) && !splitsAWord(text, end)

function isSubstantial(quote: string): boolean {
  const count = (pattern: RegExp) => quote.match(pattern)?.length ?? 0
  return count(/[\p{L}\p{N}]/gu) + count(DENSE_LETTERS) >= MIN_QUOTE_CHARS
}

function* typesetMatches(text: string, quote: string): Generator<TextRange> {
  const { plain, originalOffset } = withoutTypography(text)
  for (const match of plain.matchAll(patternFor(withoutTypography(quote).plain))) {
    const span = { start: match.index, end: match.index + match[0].length }
    if (isOnWordBoundaries(plain, span))
      yield { start: originalOffset(span.start), end: originalOffset(span.end) }
  }
}

/** Finds the quote's first occurrence at or after `near`, or else its last one before. */
export function findQuote(text: string, quote: string, near = 0): TextRange | undefined {
  const wanted = quote.trim()
  if (!isSubstantial(wanted)) return undefined
  const start = wanted.length > MAX_PATTERN_CHARS ? text.indexOf(wanted) : near
  const exact = { start, end: start + wanted.length }
  if (text.startsWith(wanted, start) && isOnWordBoundaries(text, exact)) return exact
  if (wanted.length > MAX_PATTERN_CHARS) return undefined
  let found: TextRange | undefined
  for (found of typesetMatches(text, wanted)) if (found.start >= near) break
  return found
}
