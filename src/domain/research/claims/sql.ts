/** What a query's author wrote into its result. That is no evidence, since `SELECT 999` returns 999. */
import type { Evidence } from './claim.js'

const TOKEN =
  /--.*|\/\*[^]*?(?:\*\/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|\d*\.?\d+(?:e[-+]?\d+)?|[\p{L}_][\p{L}\p{N}_$]*|\S/giu
const OUTPUT_STARTS = ['select', 'values', 'then', 'else']
/** These choose or order rows, and put nothing in them. */
const OUTPUT_ENDS = 'from where group having order limit offset on when filter over'.split(' ')
/** Their later arguments are a precision or a position. */
const TAKES_OPTIONS = ['round', 'substr', 'substring', 'lag', 'lead']
const KEYWORDS = 'as distinct all cast integer int real text numeric null case end and or not'.split(' ')

const unquoted = (token: string): string =>
  /^['"`[]/.test(token) ? token.slice(1, -1).replaceAll(token.charAt(0).repeat(2), token.charAt(0)) : token

const tokensOf = (sql: string): string[] =>
  (sql.match(TOKEN) ?? []).filter((token) => !/^(--|\/\*)/.test(token))
const isLiteral = (token: string): boolean => /^(?:'|\.?\d)/.test(token)

/** Every name in the statement, in lower case. Those of its tables are among them. */
export const namesIn = (sql: string): Set<string> =>
  new Set(tokensOf(sql).map((token) => unquoted(token).toLowerCase()))

/** The literals that can reach the result. */
function outputLiterals(sql: string): string[] {
  const literals: string[] = []
  const outer: { isOutput: boolean; call: string }[] = []
  let [isOutput, previous] = [false, '']
  for (const token of tokensOf(sql)) {
    const word = token.toLowerCase()
    if (OUTPUT_STARTS.includes(word)) isOutput = true
    else if (OUTPUT_ENDS.includes(word) && previous !== 'distinct') isOutput = false
    else if (word === '(') outer.push({ isOutput, call: previous })
    else if (word === ')') isOutput = outer.pop()?.isOutput ?? isOutput
    else if (word === ',' && TAKES_OPTIONS.includes(outer.at(-1)?.call ?? '')) isOutput = false
    // SQLite reads a name in double quotes as text if no column has it. The labels of columns are dropped anyway.
    else if (isOutput && (isLiteral(token) || token.startsWith('"'))) literals.push(unquoted(token))
    previous = word
  }
  return literals
}

/** The expressions of each SELECT's list, as tokens. */
function selectedExpressions(tokens: string[]): string[][] {
  return tokens.flatMap((token, start) => {
    if (token.toLowerCase() !== 'select') return []
    const expressions: string[][] = [[]]
    let depth = 0
    for (const next of tokens.slice(start + 1)) {
      depth += Number(next === '(') - Number(next === ')')
      if (depth < 0 || (depth === 0 && /^(from|union|except|intersect)$/i.test(next))) break
      if (depth === 0 && next === ',') expressions.push([])
      else expressions.at(-1)?.push(next)
    }
    return expressions
  })
}

/** Refuses a column that is computed from no data, such as `900 + 99`, since its value is in no literal. */
export function constantProblem(sql: string): string | undefined {
  const tokens = tokensOf(sql)
  const constant = selectedExpressions(tokens).find((expression) => {
    const isAlias = (index: number) =>
      index > 0 &&
      index === expression.length - 1 &&
      /^(as|\)|'.*|[\d.]+)$/i.test(expression[index - 1] ?? '')
    const readsData = expression.some(
      (token, index) =>
        /^(count|row_number|rank|dense_rank)$/i.test(token) ||
        (token === '*' && /^[.]?$/.test(expression[index - 1] ?? '')) ||
        (/^[\p{L}_"`[]/u.test(token) &&
          expression[index + 1] !== '(' &&
          !isAlias(index) &&
          !KEYWORDS.includes(token.toLowerCase())),
    )
    return !readsData && (expression.filter(isLiteral).length > 1 || expression.includes('('))
  })
  if (constant) return `The column ${constant.join(' ')} reads no data. Select from the tables' columns.`
  return tokens.some((token) => /^(from|table)$/i.test(token)) ? undefined : 'The query reads no table.'
}

/** The values in a quoted result that come from the data: not its columns' labels, and not the query's literals. */
export function dataIn({ quote, query = '' }: Evidence): string {
  const literals = outputLiterals(query).filter((literal) => literal.trim() !== '')
  const isWritten = (value: string) =>
    literals.some((literal) => literal === value || Math.abs(Number(literal)) === Math.abs(Number(value)))
  const values = quote.split(/; |\n+/).map((field) => field.replace(/^.*?: /, ''))
  const texts = literals.filter((literal) => Number.isNaN(Number(literal)) && /[\p{L}\p{N}]/u.test(literal))
  return values
    .filter((value) => !isWritten(value))
    .map((value) => texts.reduce((rest, literal) => rest.replaceAll(literal, ' '), value))
    .join('; ')
}
