/** Parses numbers in any script and with any language's separators. */

export const NUMERAL = new RegExp(
  [
    String.raw`\p{Nd}{1,3}(?:[ \u00a0\u2009\u202f'’]\p{Nd}{3}(?!\p{Nd}))+(?:[.,]\p{Nd}+)?`,
    String.raw`\p{Nd}+(?:[.,．٫٬]\p{Nd}+|，\p{Nd}{3}(?!\p{Nd}))*`,
    String.raw`(?<![\p{L}\p{N}\p{P}])\.\p{Nd}+`,
  ].join('|'),
  'gu',
)
const MINUS = /(?<![\p{L}\p{N}%)-])[-−－]\p{Sc}?$/u
const GROUPED_BY_COMMAS = /^[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?$/
const GROUPED_BY_POINTS = /^[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?$/

/** Unicode keeps each script's digits in runs of ten, from zero. */
function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) ?? 0
  let zero = code
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero -= 1
  return String((code - zero) % 10)
}

export const inAscii = (numeral: string): string =>
  numeral
    .replace(/\p{Nd}/gu, asciiDigit)
    .replace(/[．٫]/g, '.')
    .replace(/[，٬]/g, ',')

const withoutSpaces = (numeral: string): string => numeral.replace(/[^\d.,]/g, '')

function readWithPoint(numeral: string): number[][] {
  const digits = withoutSpaces(numeral)
  return GROUPED_BY_COMMAS.test(digits) || /^(?:\d*\.)?\d+$/.test(digits)
    ? [[Number(digits.replaceAll(',', ''))]]
    : []
}

function readWithComma(numeral: string): number[][] {
  const digits = withoutSpaces(numeral)
  return GROUPED_BY_POINTS.test(digits) || /^\d+(?:,\d+)?$/.test(digits)
    ? [[Number(digits.replaceAll('.', '').replace(',', '.'))]]
    : []
}

/** The possible values of a numeral, likeliest first. A date or a version, such as 3.11.2, is several numbers. */
export function interpretations(numeral: string, decimalComma = false): number[][] {
  const written = inAscii(numeral)
  const [withPoint, withComma] = [readWithPoint(written), readWithComma(written)]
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

/** Whether a minus sign stands before the numeral at `index`. The dash of a range is none. */
export const isNegativeAt = (text: string, index: number): boolean =>
  MINUS.test(text.slice(Math.max(0, index - 3), index))

/** Such as 1.200 or 1,200, which is a thousand times more in one language than in another. */
export const isAmbiguous = (numeral: string): boolean => /^[1-9]\d{0,2}[.,]\d{3}$/.test(numeral)

/** The decimal mark that these numerals use, if those that can be read in only one way agree on it. */
export function decimalMarkOf(numerals: Iterable<string>): '.' | ',' | undefined {
  const marks = new Set<'.' | ','>()
  for (const numeral of numerals) {
    if (isAmbiguous(numeral)) continue
    const [withPoint, withComma] = [readWithPoint(numeral), readWithComma(numeral)]
    if (withPoint.length !== withComma.length) marks.add(withPoint.length > 0 ? '.' : ',')
  }
  return marks.size === 1 ? [...marks][0] : undefined
}

/** `language` is used only for ambiguous numerals, such as 1.234. */
export function numbersIn(text: string, language?: string): number[] {
  const decimalComma = writesDecimalComma(language)
  return [...text.matchAll(NUMERAL)].flatMap(({ 0: numeral, index }) => {
    const [likeliest = []] = interpretations(numeral, decimalComma)
    const negative = isNegativeAt(text, index)
    return likeliest.map((value, position) => (negative && position === 0 ? -value : value))
  })
}
