/** Writes a table's rows as text, each value after its header, and records the table for queries. */
import {
  filledCells,
  layoutOf,
  startsAnotherTable,
  type GridCell,
  type GridRow,
} from '../../../../domain/research/tables/grid.js'
import type { SourceTable, TableCell } from '../../../../domain/research/tables/table.js'
import type { TextBuilder } from './text-builder.js'
import { requireTableSize } from './limits.js'

export interface Cell extends GridCell {
  /** Adds its text in place of `text`, with its links and its own lines. */
  write?: (builder: TextBuilder) => void
}

export interface Row {
  cells: GridRow<Cell>
  /** Its line, page or row in the source. */
  position: number
}

type TableOptions = Pick<SourceTable, 'title' | 'likelyDecimalComma'> & {
  /** A file that is all table has a header unless its first row says otherwise. */
  isSheet?: boolean
}

/** The header of the column that holds the name of a row's group, which the source gives on a line of its own. */
const GROUP = 'Group'
const NEARBY_ROWS = 20

const textsOf = ({ cells }: Row): string =>
  filledCells(cells)
    .map(({ text }) => text)
    .join('\n')

function writeRow(builder: TextBuilder, { cells, position }: Row, headers: string[] = []): void {
  builder.join('paragraph')
  for (const [column, cell] of cells.entries()) {
    const header = headers[column] ?? ''
    if (!cell?.text || (cell === cells[column - 1] && header === (headers[column - 1] ?? ''))) continue
    if (builder.paragraphLength > 0) builder.append(';')
    builder.join('space')
    if (header) builder.add(`${header}:`, position).join('space')
    if (cell.write) cell.write(builder)
    else builder.add(cell.text, position)
  }
  builder.join('paragraph')
}

const storedCell = (cell: Cell | undefined): TableCell =>
  cell?.value === undefined ? (cell?.text ?? '') : [cell.text, cell.value]

export function writeTable(
  builder: TextBuilder,
  given: Row[],
  { isSheet = false, ...options }: TableOptions = {},
): void {
  const rows = given.filter(({ cells }) => cells.some((cell) => cell?.text))
  const width = rows.reduce((widest, { cells }) => Math.max(widest, cells.length), 0)
  builder.reserveTable(rows.length, width)
  const hasRowHeaders = rows.every(({ cells }) => cells[0]?.isHeader)
  const { headerAt, bodyAt, headers } = layoutOf(
    rows.map(({ cells }) => cells),
    isSheet || (width > 2 && !hasRowHeaders),
  )
  for (const row of rows.slice(0, isSheet ? headerAt : bodyAt)) writeRow(builder, row)

  const isAlone = ({ cells }: Row) => width > 1 && filledCells(cells).length === 1 && Boolean(cells[0]?.text)
  const spansAll = (row: Row) => isAlone(row) && row.cells[0] === row.cells[width - 1]
  // Notes under a table are lone cells with no figures beside them.
  const isNote = (row: Row) => spansAll(row) || (isAlone(row) && (width > 2 || /\s/.test(textsOf(row))))
  const bodyEnd = Math.max(bodyAt, rows.findLastIndex((row) => !isNote(row)) + 1)
  // A long table repeats its header on each page.
  const repeated = new Set(rows.slice(headerAt, bodyAt).map(textsOf))
  const body = rows.slice(bodyAt, bodyEnd).filter((row) => !repeated.has(textsOf(row)))

  let group: Cell | undefined
  const hasGroups = body.some(spansAll)
  const data = body.flatMap((row) => {
    if (!spansAll(row))
      return hasGroups ? { ...row, cells: [group && { text: group.text }, ...row.cells] } : row
    group = row.cells[0]
    return []
  })
  const names = hasGroups ? [GROUP, ...headers] : headers
  const title =
    [options.title, ...rows.slice(0, headerAt).map(textsOf)].filter(Boolean).join(': ') || undefined
  const table = {
    ...options,
    title,
    headers: names,
    rows: data.map(({ cells }) => Array.from(cells, storedCell)),
  }
  if (data.length > 0) builder.table(table, () => data.forEach((row) => writeRow(builder, row, names)))
  else if (isSheet) for (const row of rows.slice(headerAt, bodyAt)) writeRow(builder, row)
  for (const row of rows.slice(bodyEnd)) writeRow(builder, row)
}

/** Drops the empty columns at the left and right. */
function trimmed(rows: Row[]): Row[] {
  let [from, to] = [Infinity, 0]
  for (const { cells } of rows) {
    const first = cells.findIndex((cell) => cell?.text)
    if (first >= 0)
      [from, to] = [Math.min(from, first), Math.max(to, cells.findLastIndex((cell) => cell?.text) + 1)]
  }
  return rows.map((row) =>
    from === 0 && row.cells.length <= to ? row : { ...row, cells: row.cells.slice(from, to) },
  )
}

/** A CSV file or a sheet, which may hold several tables with empty rows between them. */
export function writeSheet(builder: TextBuilder, rows: Row[], options: TableOptions): void {
  const width = rows.reduce((widest, { cells }) => Math.max(widest, cells.length), 0)
  requireTableSize(width, rows.length)
  const counts = rows.map(({ cells }) => filledCells(cells).length)
  const grid = (from: number, to: number) => rows.slice(from, to).map(({ cells }) => cells)
  let start = 0
  const firstTexts = (from: number) => rows.slice(from, from + NEARBY_ROWS).map(textsOf)
  let opening = firstTexts(0)
  for (const index of rows.keys()) {
    if (index === 0 || counts[index - 1] !== 0 || counts[index] === 0) continue
    // A title may stand above the next header.
    const header = counts[index] === 1 ? index + 1 : index
    const above = grid(Math.max(start, index - NEARBY_ROWS), index)
    const cells = rows[header]?.cells ?? []
    const isRepeat = opening.slice(0, index - start).includes(textsOf({ cells, position: 0 }))
    if (
      (isRepeat && header === index) ||
      !startsAnotherTable(cells, above, grid(header + 1, header + NEARBY_ROWS))
    )
      continue
    writeTable(builder, trimmed(rows.slice(start, index)), { ...options, isSheet: true })
    start = index
    opening = firstTexts(index)
  }
  writeTable(builder, trimmed(rows.slice(start)), { ...options, isSheet: true })
}
