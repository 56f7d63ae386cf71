/** The names of scales, units and currencies. Those of other languages come from `Intl`. */
import { UNSPACED } from '../evidence/quotes.js'

const LOCALES = 'en en-GB de fr es pt it nl sv pl tr ru uk zh zh-TW ja ko'.split(' ')
/** Between them, these amounts take every plural form. */
const AMOUNTS = [1, 2, 5]

export const TIME_UNITS = 'millisecond second minute hour day week month year'.split(' ')
const INTL_UNITS = [
  ...TIME_UNITS,
  ...'percent celsius fahrenheit millimeter centimeter meter kilometer inch foot yard mile'.split(' '),
  ...'gram kilogram ounce milliliter liter gallon acre hectare'.split(' '),
  ...'bit byte kilobit kilobyte megabit megabyte gigabit gigabyte terabyte'.split(' '),
]
const CURRENCIES = 'USD EUR GBP JPY CNY CHF INR KRW RUB BRL CAD AUD NZD SEK NOK DKK PLN'.split(' ')

/** What `Intl` lacks. A name with a capital, or of up to two letters, matches only in that letter case. */
const UNIT_NAMES: Record<string, string> = {
  percent: '%|％|pct',
  'percentage point': 'percentage point|percentage points|pp|prozentpunkte|个百分点',
  'basis point': 'basis point|basis points',
  USD: '$|US$|dollar|dollars|dólares|ドル',
  EUR: '€',
  GBP: '£|pound|pounds|pounds sterling|pfund',
  JPY: '¥|yen|円',
  CNY: 'yuan|RMB',
  CHF: 'franc|francs|franken',
  INR: '₹|rupee|rupees|Rs',
  KRW: '₩',
  RUB: '₽|ruble|rubles|rouble|roubles',
  CAD: 'C$|CA$',
  AUD: 'A$|AU$',
  BRL: 'R$',
  cent: 'cent|cents|¢',
  celsius: '°C|° C|℃|celsius',
  fahrenheit: '°F|° F|℉|fahrenheit',
  millimeter: 'mm',
  centimeter: 'cm',
  meter: 'm|metern',
  kilometer: 'km|kilometern|千米',
  foot: 'ft',
  mile: 'mi',
  'square meter': 'm²|m2|square meter|square meters|square metre|square metres|quadratmeter|平方米',
  'square kilometer': 'km²|km2|square kilometers|square kilometres|quadratkilometer|平方公里',
  'square foot': 'sq ft|square foot|square feet',
  'square mile': 'sq mi|square mile|square miles',
  hectare: 'ha',
  milligram: 'mg|milligram|milligrams',
  gram: 'g',
  kilogram: 'kg|kilo|kilos|公斤',
  tonne: 't|ton|tons|tonne|tonnes|tonnen|toneladas|吨|トン',
  pound: 'lb|lbs',
  ounce: 'oz',
  milliliter: 'ml|mL',
  liter: 'l|L',
  mph: 'mph',
  millisecond: 'ms',
  microsecond: 'µs|μs|microsecond|microseconds',
  second: 'sec|secs',
  minute: 'min|mins',
  hour: 'h|hr|hrs',
  day: 'tagen',
  month: 'monaten',
  year: 'yr|yrs|jahren',
  kilobyte: 'kB|KB|KiB',
  megabyte: 'MB|MiB',
  gigabyte: 'GB|GiB',
  terabyte: 'TB|TiB',
  watt: 'W|watt|watts',
  kilowatt: 'kW|kilowatt|kilowatts',
  megawatt: 'MW|megawatt|megawatts',
  gigawatt: 'GW|gigawatt|gigawatts',
  kWh: 'kWh|kilowatt hours|kilowatt-hours',
  MWh: 'MWh|megawatt hours|megawatt-hours',
  GWh: 'GWh|gigawatt hours|gigawatt-hours',
  TWh: 'TWh|terawatt hours|terawatt-hours',
  MHz: 'MHz|megahertz',
  GHz: 'GHz|gigahertz',
}

/** One sign or word stands for either of each pair. */
const SAME_NAME = ['USD CAD', 'USD AUD', 'USD NZD', 'JPY CNY', 'GBP pound']

export const isSameUnit = (one: string, other: string): boolean =>
  one === other || SAME_NAME.includes(`${one} ${other}`) || SAME_NAME.includes(`${other} ${one}`)

export const isCurrency = (unit: string): boolean => CURRENCIES.includes(unit)

const SCALE_NAMES: [number, string][] = [
  [1e2, 'hundred'],
  [1e3, "thousand|thousands|k|K|Tsd|'000|000s"],
  [1e5, 'lakh'],
  [1e6, 'million|millions|M|mn|mln|mio'],
  [1e7, 'crore'],
  [1e9, 'billion|billions|B|bn|mrd'],
  [1e12, 'trillion|trillions|tn'],
]

const ENDS_UNSPACED = new RegExp(`[${UNSPACED}\\p{sc=Hangul}]$`, 'u')

/** Finds names in text, the longest first. Of two meanings of one name, the first that was given stands. */
class Vocabulary<Meaning> {
  private readonly meanings = new Map<string, Meaning>()
  private readonly longest: number

  constructor(entries: [Meaning, string][]) {
    for (const [meaning, name] of entries) if (!this.meanings.has(name)) this.meanings.set(name, meaning)
    this.longest = Math.max(...entries.map(([, name]) => name.length))
  }

  /** The name that starts at `index`. */
  at(text: string, index: number): { meaning: Meaning; end: number } | undefined {
    for (let end = Math.min(text.length, index + this.longest); end > index; end--) {
      const name = text.slice(index, end)
      const splitsAWord = /^\p{L}\p{L}/u.test(text.slice(end - 1, end + 1)) && !ENDS_UNSPACED.test(name)
      if (splitsAWord) continue
      const meaning =
        this.meanings.get(name) ?? (name.length > 2 ? this.meanings.get(name.toLowerCase()) : undefined)
      if (meaning !== undefined) return { meaning, end }
    }
    return undefined
  }

  /** All that the text names, wherever it does. */
  in(text: string): Set<Meaning> {
    const starts = text.matchAll(
      new RegExp(`(?<![\\p{L}'’])\\p{L}|[^\\s\\p{L}\\p{N}]|[${UNSPACED}]|000s`, 'gu'),
    )
    return new Set(Array.from(starts).flatMap(({ index }) => this.at(text, index)?.meaning ?? []))
  }
}

function namesFromIntl(options: Intl.NumberFormatOptions, part: string, amounts = AMOUNTS): string[] {
  const names = LOCALES.flatMap((locale) => {
    const format = new Intl.NumberFormat(locale, options)
    return amounts.map(
      (amount) => format.formatToParts(amount).findLast(({ type }) => type === part)?.value ?? '',
    )
  })
  // A short Latin name, such as the French "an", is a common word elsewhere.
  return names
    .map((name) => name.toLowerCase())
    .filter((name) => !/^\p{sc=Latin}{0,3}$/u.test(name) || name === 'day')
}

const split = <Meaning>(entries: [Meaning, string][]): [Meaning, string][] =>
  entries.flatMap(([meaning, names]) => names.split('|').map((name): [Meaning, string] => [meaning, name]))

const named = <Meaning>(meaning: Meaning, names: string[]) =>
  names.map((name): [Meaning, string] => [meaning, name])

function scaleNames(): [number, string][] {
  const compact = { notation: 'compact', compactDisplay: 'long' } as const
  const east: [number, string][] = [
    [1e3, '千'],
    [1e4, '万|萬|만'],
    [1e6, '百万'],
    [1e7, '千万'],
    [1e8, '亿|億|억'],
    [1e12, '万亿|兆'],
  ]
  const west = [1e3, 1e6, 1e9, 1e12].flatMap((scale) =>
    named(
      scale,
      namesFromIntl(
        compact,
        'compact',
        AMOUNTS.map((amount) => amount * scale),
      ),
    ),
  )
  return [...split(SCALE_NAMES), ...split(east), ...west.filter(([, name]) => !ENDS_UNSPACED.test(name))]
}

const unitNames = (): [string, string][] => [
  ...split(Object.entries(UNIT_NAMES)),
  ...INTL_UNITS.flatMap((unit) =>
    named(unit, namesFromIntl({ style: 'unit', unit, unitDisplay: 'long' }, 'unit')),
  ),
  ...CURRENCIES.flatMap((currency) =>
    named(currency, [
      currency,
      currency.toLowerCase(),
      ...namesFromIntl(
        { style: 'currency', currency, currencyDisplay: 'name', maximumFractionDigits: 0 },
        'currency',
      ),
    ]),
  ),
]

let built: { units: Vocabulary<string>; scales: Vocabulary<number> } | undefined

/** Built on first use, since that takes a tenth of a second. */
export const vocabularies = () =>
  (built ??= { units: new Vocabulary(unitNames()), scales: new Vocabulary(scaleNames()) })
