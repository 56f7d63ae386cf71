/** Reads each figure of a text with its sign, scale and unit. */
import {
  decimalMarkOf,
  inAscii,
  interpretations,
  isAmbiguous,
  isNegativeAt,
  NUMERAL,
} from '../evidence/figures.js'
import { isCurrency, vocabularies } from './units.js'

/** One way to read a figure. "5m" has two, and so has "1.200". */
export interface Reading {
  /** Without sign and scale. A date or a version is several numbers. */
  numbers: number[]
  scale: number
  unit?: string
  /** The digits after the decimal mark, which say how far the figure was rounded. */
  decimals: number
  /** Reads 1.200 as 1.2 with nothing in the text to say so. */
  isDoubtful?: boolean
}

export interface Quantity {
  /** With its currency, scale and unit. */
  written: string
  /** Its digits and separators, or its words. */
  numeral: string
  readings: Reading[]
  /** The unit of a rate, as in "per tonne". */
  per?: string
  isNegative: boolean
  /** From a plus sign, or from words such as "fell by". */
  direction?: 'up' | 'down'
  /** The word after it, which is often what it counts. */
  noun: string
  isVersion?: boolean
  isWord?: boolean
}

const words = (list: string) => list.split(' ')
const counted = (list: string, from: number, step = 1) =>
  words(list).map((word, index): [string, number] => [word, from + index * step])

const CARDINALS = new Map([
  ...counted('zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen', 0),
  ...counted('fifteen sixteen seventeen eighteen nineteen', 15),
  ...counted('twenty thirty forty fifty sixty seventy eighty ninety', 20, 10),
  ...counted('zwei drei vier fünf sechs sieben acht neun zehn elf zwölf', 2),
])
/** These support a figure, but in a claim they are too often no figure at all. */
const WEAK_NUMBERS = new Map([
  ...counted('first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth', 1),
  ...counted('thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth', 13),
  ...counted('一 二 三 四 五 六 七 八 九 十', 1),
  ...Object.entries({ a: 1, single: 1, once: 1, both: 2, twice: 2, double: 2, pair: 2, 两: 2, dozen: 12 }),
])
const anyOf = (names: Iterable<string>) => [...names].join('|')
const FIGURE = new RegExp(
  `${NUMERAL.source}|(?<!\\p{L})(?:${anyOf(CARDINALS.keys())})(?:-(?:${anyOf(CARDINALS.keys())}))?(?!\\p{L})`,
  'giu',
)
const WEAK_FIGURE = new RegExp(`(?<![a-z])(?:${anyOf(WEAK_NUMBERS.keys())})(?![a-z])`, 'giu')

const DOWN =
  'f[ae]ll\\w*|drop\\w*|declin\\w*|decreas\\w*|down|lower|less|fewer|loss\\w*|lost|shr[aui]nk\\w*|cut|reduc\\w*|minus|negative|below|deficit|sank|fiel|verlust|下降|减少'
const UP =
  'rose|ris(?:e[sn]?|ing)|rais\\w*|gr[eo]w\\w*|increas\\w*|up|higher|gain\\w*|profit|plus|surplus|climb\\w*|stieg|gewinn|上升|增加|增长'
const DIRECTION = new RegExp(`(?<![a-z])(?:(${DOWN})|${UP})(?![a-z])`, 'giu')
const RANGE = /^\s*(?:[-–—]|to|and|or|bis|und)\s*\p{Sc}?$/u
const PER = /^\s*(?:\/|per |an? |pro )/

export const mentionsDecline = (text: string): boolean =>
  Array.from(text.matchAll(DIRECTION)).some(([, down]) => down !== undefined)

function directionBefore(lead: string): Quantity['direction'] {
  if (/(?<![\p{L}\p{N}+])\+$/u.test(lead)) return 'up'
  // "Up to 5" and "less than 5" are bounds, not changes.
  const clause = /(?<![\p{L}'’])(?:[\p{L}'’]+\s+){0,3}[\p{L}'’]+\s*\p{Sc}?$/u.exec(lead)?.[0] ?? ''
  const found = /\b(?:up to|than)\b/i.test(clause) ? undefined : Array.from(clause.matchAll(DIRECTION)).at(-1)
  return found && (found[1] === undefined ? 'up' : 'down')
}

function currencyBefore(lead: string): { unit: string; length: number } | undefined {
  const [written, name] = /((?:\b[A-Z]{1,2})?\p{Sc}|\b[A-Z]{3}|\bRs)\.? ?[-−]?$/u.exec(lead) ?? []
  const { units } = vocabularies()
  const unit = name && (units.at(name, 0) ?? units.at(name, name.length - 1))?.meaning
  return written && unit && isCurrency(unit) ? { unit, length: written.length } : undefined
}

const afterGap = (text: string, index: number): number =>
  index +
  (/^(?:\.?[\s-]?(?:de |of )?)/.exec(text.slice(index, index + 6))?.[0].replace(/^\..*/s, '').length ?? 0)

/** The scale, unit and rate that follow a numeral. */
function suffixAt(text: string, index: number) {
  const { units, scales } = vocabularies()
  const [first, plain] = [scales, units].map((names) => names.at(text, afterGap(text, index)))
  const scale = first && first.end >= (plain?.end ?? 0) ? scales.at(text, afterGap(text, index)) : undefined
  const unit = units.at(text, afterGap(text, scale?.end ?? index))
  const end = unit?.end ?? scale?.end ?? index
  const rate = PER.exec(text.slice(end, end + 8))?.[0]
  const per = rate === undefined ? undefined : units.at(text, end + rate.length)
  return { scale: scale?.meaning, unit: unit?.meaning, per: per?.meaning, end: per?.end ?? end }
}

type Numbers = Pick<Reading, 'numbers' | 'decimals' | 'isDoubtful'>

function numbersOf(numeral: string, mark: string | undefined): Numbers[] {
  const word = numeral.toLowerCase()
  if (/^\p{L}/u.test(word)) {
    const value = word
      .split('-')
      .reduce((sum, part) => sum + (CARDINALS.get(part) ?? WEAK_NUMBERS.get(part) ?? 0), 0)
    return [{ numbers: [value], decimals: 0 }]
  }
  const fraction = /[.,](\d+)$/.exec(numeral)?.[1] ?? ''
  const whole = Number(numeral.replace(/\D/g, ''))
  if (isAmbiguous(numeral)) {
    const asDecimal = { numbers: [whole / 1000], decimals: 3, isDoubtful: mark === undefined }
    const asGrouped = { numbers: [whole], decimals: 0 }
    return mark === undefined ? [asGrouped, asDecimal] : [numeral.includes(mark) ? asDecimal : asGrouped]
  }
  return interpretations(numeral).map((numbers) => ({
    numbers,
    decimals: numbers[0] === whole ? 0 : fraction.length,
  }))
}

function readingsOf(
  all: Numbers[],
  { scale = 1, unit }: { scale?: number; unit?: string },
  currency?: string,
): Reading[] {
  const suffixes = [{ scale, unit: currency ?? unit }]
  // "5m" is five metres or five million.
  if (unit === 'meter' && scale === 1) suffixes.push({ scale: 1e6, unit: currency })
  return all.flatMap((numbers) =>
    suffixes.slice(currency ? -1 : 0).map((suffix) => ({ ...numbers, ...suffix })),
  )
}

/** `asEvidence` adds the words that may support a figure, such as "third". */
export function quantitiesIn(text: string, asEvidence = false): Quantity[] {
  const matches = [...text.matchAll(FIGURE)]
  const versionAt = (index: number) =>
    /(?:\p{Lu}[\p{L}\d]+|version|release|\bv) ?$/u.test(text.slice(Math.max(0, index - 30), index))
  const mark = decimalMarkOf(
    matches.filter(({ index }) => !versionAt(index)).map(([numeral]) => inAscii(numeral)),
  )
  const figures = asEvidence ? [...matches, ...text.matchAll(WEAK_FIGURE)] : matches

  return figures.map(({ 0: digits, index }, position): Quantity => {
    const numeral = inAscii(digits)
    const lead = text.slice(Math.max(0, index - 60), index)
    const after = index + digits.length
    const own = suffixAt(text, after)
    // In "5 to 6 million", the second figure's scale and unit belong to the first too.
    const next = matches[position + 1]
    const startsRange = next !== undefined && own.end === after && RANGE.test(text.slice(after, next.index))
    const suffix = startsRange ? suffixAt(text, next.index + next[0].length) : own
    const currency = currencyBefore(lead)
    const numbers = numbersOf(numeral, mark)
    const century = /\b(\d\d)\d\d[-–/]$/.exec(lead)?.[1]
    if (century && /^\d\d$/.test(numeral)) numbers.push({ numbers: [Number(century + numeral)], decimals: 0 })
    const isNegative = isNegativeAt(text, index)
    return {
      written: text.slice(index - (currency?.length ?? Number(isNegative)), own.end),
      numeral,
      readings: [
        ...readingsOf(numbers, suffix, currency?.unit),
        ...(startsRange ? readingsOf(numbers, {}, currency?.unit) : []),
      ],
      per: suffix.per,
      isNegative,
      direction: directionBefore(lead),
      noun: /^[\s-]*(\p{L}+)/u.exec(text.slice(after, after + 30))?.[1]?.toLowerCase() ?? '',
      isVersion: /^\d+\.\d+$/.test(numeral) && own.end === after && versionAt(index),
      isWord: /^\p{L}/u.test(numeral),
    }
  })
}
