/** Gives a table's columns their names and types, for SQL. Whatever is assumed or left out gets a note. */
import { count, oneLine } from '../../text.js'
import { isMissing, kindOf, numberOf, readAmount, readDate, type Amount } from './cells.js'
import { mostCommon } from './grid.js'
import { shownText, type SourceTable, type TableCell } from './table.js'
import { uniqueNamer } from './names.js'

type Value = string | number | null

interface TypedColumn {
  name: string
  type: 'INTEGER' | 'REAL' | 'DATE' | 'TEXT'
  unit?: string
  values: Value[]
  notes: string[]
}

export interface TypedTable {
  columns: TypedColumn[]
  rowCount: number
  notes: string[]
}

type Mark = '.' | ','
type ColumnData = Omit<TypedColumn, 'name'>

const SAMPLE_CELLS = 50
const TOTAL = /^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|insgesamt|totale?|合计|合計|总计)\s*:?$/i
/** A postcode or a long id loses digits as a number. */
const IS_CODE = /^0\d+$|^\d{16,}$/

/** The decimal mark, if some amounts can be read only with it, and none only with the other. */
function markOf(amounts: Amount[]): Mark | undefined {
  const needed = (['.', ','] as const).filter((mark) =>
    amounts.some(
      (amount) =>
        numberOf(amount, mark) !== undefined && numberOf(amount, mark === '.' ? ',' : '.') === undefined,
    ),
  )
  return needed.length === 1 ? needed[0] : undefined
}

const amountsOf = (cells: TableCell[]): Amount[] =>
  cells.flatMap((cell) => (typeof cell === 'string' && readAmount(cell)) || [])

/** Notes the cells that have text, but no value of the column's type. */
function unreadNotes(cells: TableCell[], values: Value[], kind: string): string[] {
  const unread = cells.map(shownText).filter((text, row) => values[row] === null && !isMissing(text))
  return unread.length === 0
    ? []
    : [
        `NULL stands for ${count(unread.length, 'cell')} with no ${kind}, such as "${oneLine(unread[0] ?? '', 40)}"`,
      ]
}

const isMostlyRead = (cells: TableCell[], values: Value[]): boolean => {
  const read = values.filter((value) => value !== null).length
  return read > 0 && read * 2 > cells.filter((cell) => !isMissing(shownText(cell))).length
}

function asNumbers(
  cells: TableCell[],
  tableMark: Mark | undefined,
  likelyMark: Mark,
): ColumnData | undefined {
  if (cells.some((cell) => IS_CODE.test(shownText(cell)))) return undefined
  const written = amountsOf(cells)
  const knownMark = markOf(written) ?? tableMark
  const mark = knownMark ?? likelyMark
  const amounts = cells.map((cell) => readAmount(shownText(cell)))
  const values = cells.map((cell, row): Value => {
    const amount = amounts[row]
    if (typeof cell !== 'string') return cell[1]
    return (amount && (numberOf(amount, mark) ?? numberOf(amount, mark === '.' ? ',' : '.'))) ?? null
  })
  if (!isMostlyRead(cells, values)) return undefined
  const units = [...new Set(amounts.flatMap((amount) => amount?.unit || []))]
  if (units.length > 1)
    return {
      ...asText(cells),
      notes: [`it is text, since it mixes the units ${units.slice(0, 4).join(', ')}`],
    }

  const doubtful = knownMark
    ? undefined
    : written.find((amount) => numberOf(amount, '.') !== numberOf(amount, ','))
  return {
    type: values.every((value) => value === null || Number.isInteger(value)) ? 'INTEGER' : 'REAL',
    unit: units[0],
    values,
    notes: [
      ...(doubtful
        ? [
            `${doubtful.digits} is read as ${Math.abs(numberOf(doubtful, mark) ?? numberOf(doubtful, mark === '.' ? ',' : '.') ?? 0)}, though the source does not show its decimal mark`,
          ]
        : []),
      ...unreadNotes(cells, values, 'number'),
    ],
  }
}

function asDates(cells: TableCell[]): ColumnData | undefined {
  const texts = cells.map(shownText)
  const [byDay = [], byMonth = []] = (['day', 'month'] as const).map((order) =>
    texts.map((text) => readDate(text, order) ?? null),
  )
  const lead = byDay.filter(Boolean).length - byMonth.filter(Boolean).length
  const values = lead >= 0 ? byDay : byMonth
  if (!isMostlyRead(cells, values)) return undefined
  const unclear = lead === 0 ? texts.find((_, row) => byDay[row] !== byMonth[row]) : undefined
  if (unclear !== undefined)
    return {
      ...asText(cells),
      notes: [`it is text and does not sort by date, since ${unclear} may start with its day or its month`],
    }
  return { type: 'DATE', values, notes: unreadNotes(cells, values, 'date') }
}

const asText = (cells: TableCell[]): ColumnData => ({
  type: 'TEXT',
  values: cells.map((cell) => shownText(cell) || null),
  notes: [],
})

export function typedTable({ headers, rows: all, likelyDecimalComma }: SourceTable): TypedTable {
  // A row of totals would double every sum, and be every maximum.
  const isTotal = (row: TableCell[]) => TOTAL.test(row.map(shownText).find(Boolean) ?? '')
  const totals = all.filter(isTotal).length
  const rows = totals * 2 < all.length ? all.filter((row) => !isTotal(row)) : all
  const cellsByColumn = headers.map((_, column) => rows.map((row) => row[column] ?? ''))
  const tableMark = mostCommon(cellsByColumn.flatMap((cells) => markOf(amountsOf(cells)) ?? [])).value
  const names = headers
    .map((header, index) => oneLine(header, 60) || `column${index + 1}`)
    .map(uniqueNamer(new Set(), ' '))
  const columns = cellsByColumn.flatMap((cells, index) => {
    if (!headers[index] && cells.every((cell) => cell === '')) return []
    const sample = cells
      .map(shownText)
      .filter((text) => !isMissing(text))
      .slice(0, SAMPLE_CELLS)
    const dates = sample.some((text) => kindOf(text) === 'date') ? asDates(cells) : undefined
    const data = dates ?? asNumbers(cells, tableMark, likelyDecimalComma ? ',' : '.') ?? asText(cells)
    return [{ name: names[index] ?? '', ...data }]
  })
  const notes = [
    ...(headers.some(Boolean) ? [] : ['No header was found, so its first row counts as data.']),
    ...(rows === all || totals === 0 ? [] : [`It leaves out ${count(totals, 'row')} of totals.`]),
    ...columns.flatMap(({ name, notes }) => notes.map((note) => `In ${name}, ${note}.`)),
  ]
  return { columns, rowCount: rows.length, notes }
}

export const quotedName = (name: string): string => `"${name.replaceAll('"', '""')}"`

/** The table as a model, a judge and a reader are shown it. */
export function describeTable(name: string, { columns, rowCount, notes }: TypedTable): string {
  const listed = columns.map(
    ({ name, type, unit }) => `${quotedName(name)} ${type}${unit ? ` in ${unit}` : ''}`,
  )
  return [`${name}(${listed.join(', ')}), ${count(rowCount, 'row')}.`, ...notes].join(' ')
}
