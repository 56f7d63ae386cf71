/** Finds the tables among a PDF's lines, by the columns that their spans stand in. */
import { kindOf } from '../../../../../domain/research/tables/cells.js'
import type { Cell, Row } from '../tables.js'
import { asDrawn, linesOf, textOf, type Line, type Span } from './spans.js'
import { withWrappedCellsJoined } from './wrapped-cells.js'

type Column = Pick<Span, 'left' | 'right'>

/** In font sizes. */
const MAX_ROW_GAP = 3.2
export const DOT_LEADER = /(?:\. ?){5}/

const overlaps = (one: Column, other: Column): boolean => one.left < other.right && other.left < one.right
const middle = ({ left, right }: Column): number => (left + right) / 2
const byLeft = (one: Column, other: Column): number => one.left - other.left
const widen = (column: Column, { left, right }: Column) =>
  Object.assign(column, { left: Math.min(column.left, left), right: Math.max(column.right, right) })
const isFigure = ({ text }: Span): boolean => !['text', 'missing'].includes(kindOf(text))

/** The stretches that spans cover. A span over two of another line's is a merged cell, and makes no column. */
function columnsOf(lines: Line[]): Column[] {
  const columns: Column[] = []
  for (const { spans } of lines.toSorted((one, other) => other.spans.length - one.spans.length)) {
    for (const span of spans) {
      const [column, second] = columns.filter((known) => overlaps(known, span))
      // A header may stand beside its figures, as when it is aligned left and they are aligned right.
      const own = spans.length === columns.length ? columns.toSorted(byLeft)[spans.indexOf(span)] : undefined
      if (!column && own && !spans.some((other) => overlaps(own, other))) widen(own, span)
      else if (!column) columns.push({ left: span.left, right: span.right })
      else if (!second && spans.filter((other) => overlaps(column, other)).length === 1) widen(column, span)
    }
  }
  return columns.sort(byLeft)
}

function cellsOf({ spans }: Line, columns: Column[]): Row['cells'] {
  const cells: Row['cells'] = columns.map(() => undefined)
  for (const span of spans) {
    const covered = [...columns.keys()].filter((index) => overlaps(columns[index] ?? span, span))
    const distance = (index: number) => Math.abs(middle(columns[index] ?? span) - middle(span))
    const nearest = [...columns.keys()].sort((one, other) => distance(one) - distance(other))
    // A name that is centred between two columns stands over both.
    const places = covered.length > 0 ? covered : nearest.slice(0, isFigure(span) ? 1 : 2)
    const taken = cells[places[0] ?? 0]
    const cell: Cell = { text: taken ? `${taken.text} ${span.text}` : span.text }
    for (const place of places) cells[place] = cell
  }
  return cells
}

/** Whether a line holds only the wrapped ends of the cells above it. */
function continuesRow(line: Line, cells: Row['cells'], above: Row | undefined): boolean {
  if (!above || line.spans.some(isFigure) || (above.cells.some((cell) => cell?.isHeader) && cells[0]))
    return false
  const isUnderText = cells.every(
    (cell, column) => !cell || (above.cells[column] && kindOf(above.cells[column].text) === 'text'),
  )
  const wraps = line.spans.every(({ text }) => /^[\p{Ll}(]/u.test(text)) && cells.includes(undefined)
  return isUnderText && (wraps || (!cells[0] && line.spans.length < new Set(above.cells).size))
}

/** A first cell that is too wide for its column pushes the rest of its row down to the next line. */
const overflowsInto = (next: Line | undefined, { spans: [first, second] }: Line): boolean =>
  first !== undefined &&
  !second &&
  next !== undefined &&
  next.spans.length > 1 &&
  next.spans.every(({ left }) => left > middle(first)) &&
  next.spans.some(isFigure)

/** A header is often set in bold. */
const hasOwnFont = ({ spans }: Line, body: Line[]): boolean =>
  spans.length === Math.max(...body.map((line) => line.spans.length)) &&
  body.every((line) => line.spans.slice(1).every(({ font }) => spans.every((span) => span.font !== font)))

function rowsOf(lines: Line[]): Row[] {
  // The header's spans may be centred over several columns, so the body decides them.
  const widest = Math.max(...lines.map(({ spans }) => spans.length))
  const first = lines.findIndex(({ spans }) => spans.length >= widest - 1)
  const columns = columnsOf(lines.slice(first).filter(({ spans }) => spans.length > 1))
  const rows: Row[] = []
  let overflow: Row['cells'] = []
  for (const [index, line] of lines.entries()) {
    const cells = cellsOf(line, columns).map((cell, column) => cell ?? overflow[column])
    overflow = overflowsInto(lines[index + 1], line) ? cells : []
    if (overflow.length > 0) continue
    if (rows.length === 0 && hasOwnFont(line, lines.slice(1)))
      for (const cell of cells) if (cell) cell.isHeader = true
    const above = rows.at(-1)
    if (!continuesRow(line, cells, above)) rows.push({ cells, position: line.page })
    else
      for (const cell of new Set(cells)) {
        const upper = cell && above?.cells[cells.indexOf(cell)]
        if (upper) upper.text += ` ${cell.text}`
      }
  }
  return rows
}

/** Whether a line can follow `above` in a table whose latest line of several cells is `row`. */
function staysInTable(line: Line, above: Line, row: Line): boolean {
  if (DOT_LEADER.test(textOf(line))) return false
  if (line.page !== above.page) return line.spans.length === row.spans.length && line.spans.length > 2
  const gap = line.y - (above.spans[0]?.lastY ?? above.y)
  if (line.y <= above.y || gap > MAX_ROW_GAP * line.size) return false
  const crossed = (span: Span) => row.spans.filter((other) => overlaps(span, other)).length
  if (line.spans.length > 1) return true
  return (
    gap < 1.6 * line.size &&
    line.spans.every((span) => crossed(span) <= 1) &&
    Math.abs(line.size - row.size) < 1
  )
}

/** A formula's parts are scattered too, but many are bare symbols, or stand between the lines. */
function isFormula(lines: Line[]): boolean {
  const spans = lines.flatMap((line) => line.spans)
  const symbols = spans.filter(({ text }) => /^[^\p{L}\p{N}\p{Sc}–—✓-]+$|[∑∏∫]/u.test(text))
  const squeezed = lines.filter(
    (line, index) =>
      line.page === lines[index - 1]?.page && line.y - (lines[index - 1]?.y ?? 0) < 0.9 * line.size,
  )
  return symbols.length > spans.length / 4 || (symbols.length > 0 && squeezed.length > lines.length / 4)
}

/** Two blocks of words that were drawn one after the other, such as a text and a note beside it. */
function isTwoTexts(lines: Line[]): boolean {
  const [left = [], right = []] = [0, -1].map((at) => lines.flatMap(({ spans }) => spans.at(at) ?? []))
  const orders = (spans: Span[]) => spans.map(({ order }) => order)
  const areApart =
    Math.max(...orders(left)) < Math.min(...orders(right)) ||
    Math.max(...orders(right)) < Math.min(...orders(left))
  return areApart && lines.every(({ spans }) => spans.length === 2) && !right.some(isFigure)
}

/** The table that starts at `from`, if one does, and the index of the line after it. */
function tableAt(lines: Line[], from: number): { rows: Row[]; end: number } | undefined {
  let row = lines[from]
  if (!row || row.spans.length < 2 || DOT_LEADER.test(textOf(row))) return undefined
  let end = from + 1
  for (
    let line = lines[end];
    line && (staysInTable(line, lines[end - 1] ?? row, row) || overflowsInto(lines[end + 1], line));
    line = lines[++end]
  )
    if (line.spans.length > 1) row = line
  // A lone line at the left edge is the text that follows the table, unless it ends a cell.
  const isAfter = ({ spans: [first, second] }: Line) =>
    !second && first && first.left <= (row.spans[0]?.right ?? 0) && !/^\p{Ll}/u.test(first.text)
  while (isAfter(lines[end - 1] ?? row)) end--

  const candidates = lines.slice(from, end)
  const full = candidates.filter(({ spans }) => spans.length > 1)
  // Justified text has wide gaps too, but not under each other.
  const columns = columnsOf(full)
  const aligned = full.filter(({ spans }) =>
    spans.every((span) => columns.filter((column) => overlaps(column, span)).length === 1),
  )
  const isTable =
    aligned.length >= Math.max(2, full.length / 2) &&
    (full.length > 2 || columns.length > 2 || full.some(({ spans }) => spans.some(isFigure)))
  return isTable && columns.length > 1 && !isFormula(candidates) && !isTwoTexts(full)
    ? { rows: rowsOf(candidates), end }
    : undefined
}

/** The blocks of a document as lines of text and tables, in reading order. A table may go on into the next block. */
export function withTables(blocks: Line[][]): (Line | { rows: Row[] })[] {
  const blockOf = new Map<Line, number>()
  const lines = blocks.flatMap((block, index) => {
    const drawn = block.flatMap(({ spans }) => spans).sort((one, other) => one.order - other.order)
    const joined = linesOf(withWrappedCellsJoined(drawn), block[0]?.page ?? 0)
    for (const line of joined) blockOf.set(line, index)
    return joined
  })
  const parts: (Line[] | { rows: Row[] })[] = []
  for (let at = 0, line = lines[0]; line; line = lines[at]) {
    const table = tableAt(lines, at)
    const text = parts.at(-1)
    if (table) parts.push(table)
    else if (Array.isArray(text) && text[0] && blockOf.get(text[0]) === blockOf.get(line)) text.push(line)
    else parts.push([line])
    at = table?.end ?? at + 1
  }
  return parts.flatMap((part): (Line | { rows: Row[] })[] => (Array.isArray(part) ? asDrawn(part) : [part]))
}
