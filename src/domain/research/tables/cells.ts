/** Reads one cell of a table as a number or a date. */
import { parseDate, dateFromSerial } from 'numfmt'
import { inAscii } from '../evidence/figures.js'

const MISSING = /^(?:|n\/?a|n\.a\.|#n\/a|k\. ?a\.|nan|null|none|nil|tbd|unknown|[-–—?.…]{1,3})$/i
const FOOTNOTE = /(?:\s*\[\w{1,3}\]|\s*[*†‡]|(?<!\b10)\^\w{1,2})+$/
const DIGITS = String.raw`\d(?:[\d.,'’\s]*\d)?(?:e[-+]?\d+)?|[.,]\d+`
const AMOUNT = new RegExp(
  String.raw`^(?<open>\()?(?<sign>[-+−–])?\s?(?<before>[A-Z]{0,2}\p{Sc}|[A-Z]{3} )?\s?(?<inner>[-−(])?(?<digits>${DIGITS})\)?\s?(?<after>[%‰\p{Sc}]|°?\p{L}[\p{L}/²³]{0,9})?(?<trailing>-)?\)?$`,
  'iu',
)
const NUMERIC_DATE =
  /^(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?:[T ,]+(\d\d?):(\d\d)(:\d\d)?(?:\.\d+)?\s?(am|pm)?(Z|[-+]\d\d:?\d\d)?)?$/i

/** The patterns above take quadratic time over a long text. */
const MAX_AMOUNT_CHARS = 100

export const isMissing = (text: string): boolean => MISSING.test(text)

export interface Amount {
  /** With its separators, whose meaning only the whole column can tell. */
  digits: string
  isNegative: boolean
  unit: string
}

export function readAmount(text: string): Amount | undefined {
  if (text.length > MAX_AMOUNT_CHARS) return undefined
  const plain = /^[\d.]+$/.test(text) ? text : inAscii(text.replace(FOOTNOTE, '').replace(/^'/, ''))
  const {
    open,
    sign = '+',
    before = '',
    inner,
    digits,
    after = '',
    trailing,
  } = AMOUNT.exec(plain)?.groups ?? {}
  if (digits === undefined || /^(st|nd|rd|th)$/.test(after) || NUMERIC_DATE.test(digits)) return undefined
  if (before.endsWith(' ') && before !== before.toUpperCase()) return undefined
  const isNegative = sign !== '+' || (open ?? inner ?? trailing) !== undefined
  return { digits: digits.replace(/['’\s]/g, ''), isNegative, unit: `${before.trim()} ${after}`.trim() }
}

/** Undefined if the digits are no number under that decimal mark. */
export function numberOf({ digits, isNegative }: Amount, mark: '.' | ','): number | undefined {
  const plain = mark === '.' ? digits : digits.replace(/[.,]/g, (found) => (found === ',' ? '.' : ','))
  if (!/^(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?(?:e[-+]?\d+)?$/i.test(plain)) return undefined
  const value = Number(plain.replaceAll(',', ''))
  return Number.isFinite(value) ? (isNegative ? -value : value) : undefined
}

const padded = (part: number | string) => String(part).padStart(2, '0')

function isoDate(year: number, month: number, day: number): string | undefined {
  const fullYear = year < 100 ? year + (year < 50 ? 2000 : 1900) : year
  const iso = `${fullYear}-${padded(month)}-${padded(day)}`
  return new Date(Date.UTC(fullYear, month - 1, day)).toISOString().startsWith(iso) ? iso : undefined
}

/** As ISO 8601, which sorts. `order` decides a date such as 01/02/2024. One with points always starts with its day. */
export function readDate(text: string, order: 'day' | 'month'): string | undefined {
  const [, first, separator, second, third, hour, minute, seconds = ':00', half, zone = ''] =
    NUMERIC_DATE.exec(text) ?? []
  if (first === undefined || third === undefined) {
    const hasDayMonthYear = text.length <= 40 && /\p{L}{3}/u.test(text) && /\d\D+\d\d/.test(text)
    const serial = hasDayMonthYear ? parseDate(text.replace(/(?<=\d)(st|nd|rd|th)\b/, ''))?.value : undefined
    const [year, month = 0, day = 0] = serial === undefined ? [] : dateFromSerial(serial)
    return year === undefined ? undefined : isoDate(year, month, day)
  }
  const [a, b, c] = [first, second, third].map(Number) as [number, number, number]
  // 1.2.3 is a version.
  if (
    first.length !== 4 &&
    third.length !== 4 &&
    (separator === '.' ? text.length !== 8 : third.length !== 2)
  )
    return undefined
  const date =
    first.length === 4
      ? isoDate(a, b, c)
      : order === 'day' || separator === '.'
        ? isoDate(c, b, a)
        : isoDate(c, a, b)
  if (date === undefined || hour === undefined) return date
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour
  const time = `${padded(hours)}:${minute}${seconds}${zone}`
  return time === '00:00:00' ? date : `${date} ${time}`
}

export type CellKind = 'missing' | 'year' | 'number' | 'date' | 'text'

export function kindOf(text: string): CellKind {
  if (isMissing(text)) return 'missing'
  if (!/\p{Nd}/u.test(text) || text.length > 40) return 'text'
  if (/^(?:19|20)\d\d$/.test(text)) return 'year'
  if (readDate(text, 'day') ?? readDate(text, 'month')) return 'date'
  return readAmount(text) ? 'number' : 'text'
}
