/** Joins the lines of a table's cell. Most programs draw a table cell by cell, so the order of drawing tells. */
import { kindOf } from '../../../../../domain/research/tables/cells.js'
import type { Span } from './spans.js'

const MAX_CELL_LINES = 12

/** Whether `next` is the line under `span` in a narrow block of text. */
const isUnder = (next: Span, span: Span): boolean =>
  next.y - span.y > 0.5 * span.size &&
  next.y - span.y < 1.5 * span.size &&
  next.left < span.right &&
  span.left < next.right

const top = (cell: Span[]): number => cell[0]?.y ?? 0
const bottom = (cell: Span[]): number => cell.at(-1)?.y ?? 0
const leftOf = (cell: Span[]): number => Math.min(...cell.map(({ left }) => left))
const rightOf = (cell: Span[]): number => Math.max(...cell.map(({ right }) => right))

/** Whether `next` is beside `cell`, at its top or centred on it. */
function isBeside(next: Span[], cell: Span[]): boolean {
  const tolerance = 0.4 * (cell[0]?.size ?? 0)
  const offsets = [top(next) - top(cell), (top(next) + bottom(next) - top(cell) - bottom(cell)) / 2]
  return leftOf(next) > rightOf(cell) && offsets.some((offset) => Math.abs(offset) < tolerance)
}

/** The lines of the cell that starts at `from`. A figure is a cell of its own. */
function cellAt(spans: Span[], from: number, leftEdge: number): Span[] {
  const cell = spans.slice(from, from + 1)
  for (const next of spans.slice(from + 1, from + MAX_CELL_LINES)) {
    const last = cell.at(-1)
    if (!last || !isUnder(next, last) || next.left <= leftEdge || kindOf(last.text) === 'number') break
    cell.push(next)
  }
  return cell
}

function rowAt(spans: Span[], from: number): Span[][] {
  const row = [cellAt(spans, from, -Infinity)]
  for (let at = from + (row[0]?.length ?? 0); at < spans.length; at += row.at(-1)?.length ?? 1) {
    const last = row.at(-1) ?? []
    const next = cellAt(spans, at, rightOf(last))
    if (!isBeside(next, last)) break
    row.push(next)
  }
  return row
}

/** `spans` are in the order of drawing. Each cell becomes one span, on the first line of its row. */
export function withWrappedCellsJoined(spans: Span[]): Span[] {
  const joined: Span[] = []
  for (let at = 0; at < spans.length;) {
    const row = rowAt(spans, at)
    const cells = row.length > 1 ? row : [spans.slice(at, at + 1)]
    const [y, lastY] = [Math.min(...cells.map(top)), Math.max(...cells.map(bottom))]
    for (const cell of cells) {
      const text = cell
        .map((line) => line.text)
        .reduce((all, line) => (/\p{L}-$/u.test(all) ? all + line : `${all} ${line}`))
      if (cell[0]) joined.push({ ...cell[0], text, left: leftOf(cell), right: rightOf(cell), y, lastY })
      at += cell.length
    }
  }
  return joined
}
