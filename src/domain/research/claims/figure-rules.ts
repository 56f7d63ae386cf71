/** Whether the figures of a claim, with their signs, scales and units, are in its evidence. */
import { withoutNoise, type Calculation } from './arithmetic.js'
import { mentionsDecline, quantitiesIn, type Quantity, type Reading } from './quantities.js'
import { isSameUnit, TIME_UNITS, vocabularies } from './units.js'

/** Operands that convert a unit or make a percentage, and so need no source. */
const CONSTANTS = [1, 7, 12, 24, 60, 100, 365, 1000, 1e6, 1e9]
/** A writer may count what it lists, as in "three modules". */
const MAX_COUNTED = 12
/** Each figure of a claim is compared with each of its evidence. */
const MAX_FIGURES = 200

/** The ways in which a figure can differ from one in the evidence, from the largest to none. */
const DIFFERENCES = ['figure', 'scale', 'unit', 'sign', 'none'] as const
type Difference = (typeof DIFFERENCES)[number]

/** The figures of the evidence, and the scales and units that it names anywhere, as a table's header does. */
interface Known {
  quantities: Quantity[]
  scales: Set<number>
  units: Set<string>
}

const valueOf = ({ numbers: [number = NaN], scale }: Reading): number => withoutNoise(number * scale)

function hasUnit(claimed: string | undefined, quoted: string | undefined, { units }: Known): boolean {
  if (claimed === undefined) return true
  if (quoted !== undefined) return isSameUnit(claimed, quoted)
  // "Aged 12" supports "12 years".
  return TIME_UNITS.includes(claimed) || [...units].some((unit) => isSameUnit(claimed, unit))
}

function compareReadings(claimed: Reading, quoted: Reading, known: Known): Difference {
  if (claimed.numbers.length > 1) return claimed.numbers.join() === quoted.numbers.join() ? 'none' : 'figure'
  if (quoted.numbers.length > 1) return 'figure'
  if ((claimed.isDoubtful ?? quoted.isDoubtful) && claimed.decimals !== quoted.decimals) return 'figure'
  // A bare figure may stand under a header such as "in millions".
  const scales = quoted.scale === 1 ? [1, ...known.scales] : [quoted.scale]
  if (!scales.some((scale) => valueOf({ ...quoted, scale }) === valueOf(claimed)))
    return claimed.numbers[0] === quoted.numbers[0] ? 'scale' : 'figure'
  return hasUnit(claimed.unit, quoted.unit, known) ? 'none' : 'unit'
}

function hasSign(claimed: Quantity, quoted: Quantity, text: string): boolean {
  if (claimed.isNegative) return quoted.isNegative || quoted.direction === 'down'
  if (quoted.isNegative) return claimed.direction !== 'up' && mentionsDecline(text)
  return !claimed.direction || !quoted.direction || claimed.direction === quoted.direction
}

const nearest = (differences: Difference[]): Difference =>
  DIFFERENCES.findLast((difference) => differences.includes(difference)) ?? 'figure'

function compare(claimed: Quantity, quoted: Quantity, text: string, known: Known): Difference {
  if (`${quoted.numeral}.`.startsWith(`${claimed.numeral}.`) && /\..*\./.test(quoted.numeral)) return 'none'
  // Python 3.1 is not Python 3.10.
  if (claimed.isVersion && quoted.isVersion) return claimed.numeral === quoted.numeral ? 'none' : 'figure'
  const difference = nearest(
    claimed.readings.flatMap((one) => quoted.readings.map((other) => compareReadings(one, other, known))),
  )
  if (difference !== 'none') return difference
  if (!hasUnit(claimed.per, quoted.per, known)) return 'unit'
  return hasSign(claimed, quoted, text) ? 'none' : 'sign'
}

/** A date such as 5.3.2024 gives each of its parts, and is given by them. */
function partsOf(quantity: Quantity): Quantity[] {
  const parts = quantity.readings.find(({ numbers }) => numbers.length > 1)?.numbers ?? []
  const isDate = parts.length === 3 && parts.some((part) => part > 1000)
  if (!isDate && !quantity.numeral.includes(' ') && !quantity.numeral.includes(',')) return []
  return parts.map((part) => ({
    ...quantity,
    numeral: String(part),
    readings: [{ numbers: [part], scale: 1, decimals: 0 }],
  }))
}

function isResult(
  { readings, isNegative, direction }: Quantity,
  { result }: Calculation,
  known: Known,
): boolean {
  if (isNegative ? result > 0 : direction === 'up' && result < 0) return false
  return readings.some((reading) => {
    const { scale, decimals, unit } = reading
    const isNear = (value: number) =>
      Math.abs(value - valueOf(reading)) <= (0.5000001 * scale) / 10 ** decimals
    // The operands may have been written without their scale: 5 + 6, for 5 million and 6 million.
    const values = [1, ...known.scales].map((factor) => Math.abs(result) * factor)
    const isShare = unit === 'percent' || unit === 'percentage point'
    return isShare
      ? [1, 100].some((factor) => isNear(Math.abs(result) * factor))
      : values.some(isNear) && hasUnit(unit, undefined, known)
  })
}

function operandProblem({ operands }: Calculation, { quantities }: Known): string | undefined {
  const readings = quantities.flatMap(({ readings }) => readings).filter(({ isDoubtful }) => !isDoubtful)
  const quoted = new Set(readings.flatMap((reading) => [valueOf(reading), reading.numbers[0]]))
  // A mean divides by the number of its terms.
  const isFree = (operand: number) => CONSTANTS.includes(operand) || operand === operands.length - 1
  const unquoted = operands.filter((operand) => !quoted.has(operand) && !isFree(operand))
  if (unquoted.length > 0) return `Its calculation uses ${unquoted.join(' and ')}, which its evidence lacks.`
  return operands.some((operand) => quoted.has(operand))
    ? undefined
    : 'Its calculation uses no quoted figure.'
}

/** Whether a small number in words may be the writer's own count: the evidence gives no other for that noun. */
const isOwnCount = ({ isWord, readings, noun }: Quantity, { quantities }: Known): boolean =>
  isWord === true &&
  readings.every((reading) => valueOf(reading) <= MAX_COUNTED) &&
  (readings[0]?.numbers[0] === 1 ||
    !quantities.some(
      (quoted) => quoted.noun === noun && noun.length > 3 && quoted.numeral.toLowerCase() !== 'a',
    ))

/** `evidence` holds separate texts, since each may write its numbers in its own way. */
export function figureProblem(
  text: string,
  evidence: string[],
  calculations: Calculation[],
): string | undefined {
  const figures = quantitiesIn(text)
  if (figures.length > MAX_FIGURES)
    return `It gives over ${MAX_FIGURES} figures. Split it into several claims.`
  const all = evidence.join('\n')
  const quantities = evidence.flatMap((part) => quantitiesIn(part, true))
  const known: Known = {
    quantities: [...quantities, ...quantities.flatMap(partsOf)],
    scales: vocabularies().scales.in(all.replace(/(?<![\d\p{Sc}] ?)\b[BKMk]\b/gu, '')),
    units: vocabularies().units.in(all),
  }
  const wrongOperand = calculations.map((calculation) => operandProblem(calculation, known)).find(Boolean)
  if (wrongOperand) return wrongOperand

  const differenceOf = (claimed: Quantity) =>
    nearest(known.quantities.map((quoted) => compare(claimed, quoted, text, known)))
  for (const claimed of figures) {
    const difference = differenceOf(claimed)
    const parts = partsOf(claimed)
    if (difference === 'none' || isOwnCount(claimed, known)) continue
    if (parts.length > 0 && parts.every((part) => differenceOf(part) === 'none')) continue
    if (calculations.some((calculation) => isResult(claimed, calculation, known))) continue
    if (difference !== 'figure')
      return `It gives ${claimed.written}, but its evidence does not give that figure with that ${difference}.`
    return `It gives ${claimed.written}, which its evidence lacks${calculations.map(({ working }) => `, and ${working}`).join('')}.`
  }
  return undefined
}
