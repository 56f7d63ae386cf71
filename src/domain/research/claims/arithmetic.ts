/** Arithmetic that a model writes and code computes. */
import jsep from 'jsep'
import { oneLine } from '../../text.js'

const MAX_EXPRESSION_CHARS = 400
const MAX_CALCULATIONS = 50

const OPERATORS: Record<string, ((left: number, right: number) => number) | undefined> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
}

export interface Calculation {
  result: number
  /** The numbers that it starts from, without their signs. */
  operands: number[]
  /** Such as `1200 × 41.5 = 49800`. */
  working: string
}

/** Twelve digits hide the noise of binary fractions. */
export const withoutNoise = (value: number): number => Number(value.toPrecision(12))

function evaluate(node: jsep.Expression, operands: number[]): number {
  const { type, value, operator, left, right, argument } = node as Partial<
    jsep.Literal & { operator: string } & Record<'left' | 'right' | 'argument', jsep.Expression>
  >
  if (type === 'Literal' && typeof value === 'number') return (operands.push(value), value)
  if (operator === '-' && argument) return -evaluate(argument, operands)
  const operate = OPERATORS[operator ?? '']
  return operate && left && right ? operate(evaluate(left, operands), evaluate(right, operands)) : NaN
}

/** Returns the calculation, or what is wrong with it. Any "= result" of the model's is dropped. */
export function calculate(written: string): Calculation | string {
  const problem = `"${oneLine(written, 80)}" cannot be computed. Use plain numbers with a decimal point, + - * / and brackets, and do not divide by zero.`
  if (written.length > MAX_EXPRESSION_CHARS) return problem
  const expression = oneLine(written.replace(/=.*/s, ''))
    .replaceAll('×', '*')
    .replaceAll('÷', '/')
    .replaceAll('−', '-')
  const operands: number[] = []
  try {
    const result = withoutNoise(evaluate(jsep(expression), operands))
    if (!Number.isFinite(result)) return problem
    const shown = expression.replace(/ ?\* ?/g, ' × ').replace(/ ?\/ ?/g, ' ÷ ')
    const rounded = Math.abs(result) >= 1 ? Number(result.toFixed(4)) : Number(result.toPrecision(4))
    return { result, operands, working: `${shown} ${rounded === result ? '=' : '≈'} ${rounded}` }
  } catch {
    return problem
  }
}

/** A claim may need several calculations, with semicolons between them. Returns the first problem, if one has any. */
export function calculateAll(written: string | undefined): Calculation[] | string {
  const parts = (written ?? '').split(';').filter((part) => part.trim() !== '')
  if (parts.length > MAX_CALCULATIONS) return `has over ${MAX_CALCULATIONS} parts. Split the claim.`
  const all = parts.map(calculate)
  return all.find((each) => typeof each === 'string') ?? all.filter((each) => typeof each !== 'string')
}

export function workingOf(written: string | undefined): string | undefined {
  const all = calculateAll(written)
  return typeof all === 'string' ? undefined : all.map(({ working }) => working).join('; ') || undefined
}
