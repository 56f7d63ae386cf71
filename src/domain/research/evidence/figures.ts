/** Parses numbers in any script and with any language's separators. */

const NUMERAL = new RegExp(
  [
    String.raw`\p{Nd}{1,3}(?:[ \u00a0\u2009\u202f'’]\p{Nd}{3}(?!\p{Nd}))+(?:[.,]\p{Nd}+)?`,
    String.raw`\p{Nd}+(?:[.,．٫٬]\p{Nd}+|，\p{Nd}{3}(?!\p{Nd}))*`,
    String.raw`(?<![\p{L}\p{N}\p{P}])\.\p{Nd}+`,
  ].join('|'),
  'gu',
)
const MINUS = /(?<![\p{L}\p{N}%)-])[-−－]$/u
const GROUPED_BY_COMMAS = /^[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?$/
const GROUPED_BY_POINTS = /^[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?$/

/** Unicode keeps each script's digits in runs of ten, from zero. */
function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) ?? 0
  let zero = code
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero -= 1
  return String((code - zero) % 10)
}

const inAscii = (numeral: string): string =>
  numeral
    .replace(/\p{Nd}/gu, asciiDigit)
    .replace(/[．٫]/g, '.')
    .replace(/[，٬]/g, ',')

/** The possible values of a numeral, likeliest first. A date or a version, such as 3.11.2, is several numbers. */
function interpretations(numeral: string, decimalComma = false): number[][] {
  const written = inAscii(numeral)
  const digits = written.replace(/[^\d.,]/g, '')
  const withPoint =
    GROUPED_BY_COMMAS.test(digits) || /^\d*\.?\d+$/.test(digits) ? [[Number(digits.replaceAll(',', ''))]] : []
  const withComma =
    GROUPED_BY_POINTS.test(digits) || /^\d+,\d+$/.test(digits)
      ? [[Number(digits.replaceAll('.', '').replace(',', '.'))]]
      : []
  const whole = decimalComma ? [...withComma, ...withPoint] : [...withPoint, ...withComma]
  const parts = written.split(/\D/).map(Number)
  return whole.length === 0 || /^[\d ]+$/.test(written) ? [...whole, parts] : whole
}

function writesDecimalComma(language: string | undefined): boolean {
  try {
    return language !== undefined && new Intl.NumberFormat(language).format(0.5).includes(',')
  } catch {
    // A brief may name its language in words.
    return false
  }
}

/** `language` is used only for ambiguous numerals, such as 1.234. */
export function numbersIn(text: string, language?: string): number[] {
  const decimalComma = writesDecimalComma(language)
  return [...text.matchAll(NUMERAL)].flatMap(({ 0: numeral, index }) => {
    const [likeliest = []] = interpretations(numeral, decimalComma)
    const negative = MINUS.test(text.slice(Math.max(0, index - 2), index))
    return likeliest.map((value, position) => (negative && position === 0 ? -value : value))
  })
}

/**
 * The numerals in a sentence that appear in none of the quotes. Any interpretation counts, since a report
 * and its source may differ in language. Signs are ignored, since "fell by 3%" means -3%.
 */
export function unsupportedFigures(sentence: string, quotes: string[]): string[] {
  const numerals = (text: string) => text.match(NUMERAL) ?? []
  const quoted = new Set(quotes.flatMap(numerals).flatMap((numeral) => interpretations(numeral).flat()))
  const isQuoted = (numeral: string) =>
    interpretations(numeral).some((values) => values.every((value) => quoted.has(value)))
  return [...new Set(numerals(sentence))].filter((numeral) => !isQuoted(numeral))
}
