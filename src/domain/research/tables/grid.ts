/** Finds the header and the rows in a grid of cells, whatever format it came from. */
import { kindOf, type CellKind } from './cells.js'

/** A merged cell is the same object in each place that it covers. */
export interface GridCell {
  text: string
  /** A spreadsheet's exact number. */
  value?: number
  /** The format marks it as a header. */
  isHeader?: boolean
}

export type GridRow<Cell = GridCell> = (Cell | undefined)[]

export interface TableLayout {
  /** The first row of the header. Rows before it are titles and notes. */
  headerAt: number
  /** The first row of data. */
  bodyAt: number
  headers: string[]
}

const SAMPLE_ROWS = 50
const MAX_HEADER_ROWS = 3
/** Such as `(kg)`, `EUR` or `-`, in a row under the header. */
const UNIT = /^(?:[([].*[)\]]|\D{1,12})$/

export const filledCells = <Cell extends GridCell>(row: GridRow<Cell> = []): Cell[] =>
  [...new Set(row)].filter((cell): cell is Cell => Boolean(cell?.text))

export function mostCommon<Value>(values: Value[]): { value?: Value; times: number } {
  const tally = new Map<Value, number>()
  for (const value of values) tally.set(value, (tally.get(value) ?? 0) + 1)
  const [[value, times] = [undefined, 0]] = [...tally].sort(
    (a, b) => b[1] - a[1] || Number(b[0]) - Number(a[0]),
  )
  return { value, times }
}

const kindAt = (row: GridRow | undefined, column: number): CellKind => kindOf(row?.[column]?.text ?? '')

/** How many of a row's cells differ in kind from the figures below them, and how many are figures like them. */
function contrast(row: GridRow, below: GridRow[]): { differ: number; alike: number } {
  let [differ, alike] = [0, 0]
  for (const column of row.keys()) {
    const kind = kindAt(row, column)
    const kinds = below.map((other) => kindAt(other, column)).filter((other) => other !== 'missing')
    const figures = kinds.filter((other) => other !== 'text')
    const usual = figures.length * 2 >= kinds.length ? (mostCommon(figures).value ?? 'text') : 'text'
    if (kind === 'missing' || usual === 'text') continue
    if (kind === usual || kind === 'number') alike++
    else differ++
  }
  return { differ, alike }
}

/** Whether a row after a gap starts another table: it has words where the rows above it had figures. */
export function startsAnotherTable(row: GridRow, above: GridRow[], below: GridRow[]): boolean {
  const isAllText = filledCells(row).every(({ text }) => ['text', 'year'].includes(kindOf(text)))
  return (
    isAllText && filledCells(row).length > 1 && [above, below].every((rows) => contrast(row, rows).differ > 0)
  )
}

/** A name over several columns is often written once, in the first of them. */
function spread(groups: GridRow, names: GridRow): string[] {
  let group = ''
  return Array.from(names, (name, column) => {
    const own = groups[column]?.text ?? ''
    group = own === '' && name?.text ? group : own
    const spans = own === '' || (name?.text ?? '') !== ''
    const shown = group
    if (!spans) group = ''
    return shown
  })
}

function joinHeaders(rows: GridRow[], width: number): string[] {
  const names = Array.from({ length: width }, (_, column) => rows.at(-1)?.[column])
  const levels = [
    ...rows.slice(0, -1).map((row) => spread(row, names)),
    names.map((cell) => cell?.text ?? ''),
  ]
  return names.map((_, column) =>
    [...new Set(levels.map((level) => level[column] ?? ''))]
      .filter((name) => !/^[-–—]?$/.test(name))
      .join(' '),
  )
}

/** Whether names need the row above to tell them apart: one repeats, or one is left to the row above. */
function needsGroups(names: GridRow, above: GridRow): boolean {
  const texts = filledCells(names).map(({ text }) => text)
  const isTitle = filledCells(above).length === 1 && Boolean(above[0]?.text)
  const isMergedGroup = above.some((cell, column) => cell?.text && cell === above[column + 1])
  const isLeftToAbove = above.some(
    (cell, column) => cell?.text && (!names[column]?.text || names[column] === cell),
  )
  return (
    !isTitle &&
    filledCells(above).length > 0 &&
    (new Set(texts).size < texts.length || isMergedGroup || isLeftToAbove)
  )
}

/** `expectsHeader` takes a first row of words for the header, even where no figures below it say so. */
export function layoutOf(all: GridRow[], expectsHeader: boolean): TableLayout {
  const rows = all.slice(0, SAMPLE_ROWS)
  const width = all.reduce((widest, row) => Math.max(widest, row.length), 0)
  const layout = (headerAt: number, bodyAt: number) => ({
    headerAt,
    bodyAt,
    headers: joinHeaders(rows.slice(headerAt, bodyAt), width),
  })
  const isTitle = (row: GridRow) => filledCells(row).length <= 1 && width > 1 && Boolean(row[0]?.text)

  const marked = rows.findIndex((row) => filledCells(row).some(({ isHeader }) => !isHeader))
  const firstName = rows.findIndex((row) => !isTitle(row))
  if (firstName >= 0 && marked > firstName) return layout(firstName, marked)

  // A list of properties has a name at the start of each row, and no header.
  if (width === 2 && rows.slice(firstName).every(([name]) => name?.isHeader)) return layout(0, 0)

  // Titles, notes and group names fill fewer cells than the table does. The corner is often left empty.
  const usual = mostCommon(rows.map((row) => filledCells(row).length).filter((count) => count > 1)).value ?? 1
  const isFull = (row: GridRow) => !isTitle(row) && filledCells(row.slice(1)).length + 1 >= usual
  const namesColumns = (at: number) => {
    const { differ, alike } = contrast(rows[at] ?? [], rows.slice(at + 1))
    const hasFigure = filledCells(rows[at]).some(({ text }) => kindOf(text) === 'number')
    return differ > alike || (alike === 0 && expectsHeader && !hasFigure)
  }
  const full = Math.max(0, rows.findIndex(isFull))
  // A header may leave several columns unnamed.
  const at = [full, full - 1].find(
    (row) => (row === full || filledCells(rows[row]).length > usual / 2) && namesColumns(row),
  )
  if (all.length === 1) return layout(1, 1)
  if (at === undefined) return layout(Math.max(0, firstName), Math.max(0, firstName))
  let from = at
  while (at - from + 1 < MAX_HEADER_ROWS && needsGroups(rows[from] ?? [], rows[from - 1] ?? [])) from--
  const units = filledCells(rows[at + 1])
  const { differ } = contrast(rows[at + 1] ?? [], rows.slice(at + 2))
  const isUnits =
    units.length > 0 &&
    units.every(({ text }) => UNIT.test(text)) &&
    differ >
      Number(!units.every(({ text }) => /^[([%\p{Sc}]/u.test(text)) && Boolean(rows[at + 1]?.[0]?.text))
  return layout(from, at + (isUnits ? 2 : 1))
}
