/** Collects an HTML table, whose text can be written only once all its cells are known. */
import { writeTable, type Cell, type Row } from './tables.js'
import { squeeze, type Separator, type TextBuilder } from './text-builder.js'
import { requireTableSize } from './limits.js'

/** A table with a longer cell is a page's layout, not data, and its paragraphs stay apart. */
const MAX_CELL_CHARS = 1000
const MAX_SPAN = 200

/** Writes to the builder. `isInRow` is set inside a row of data, which is one paragraph. */
export type Write = (builder: TextBuilder, isInRow: boolean) => void

export const joinWith =
  (separator: Separator): Write =>
  (builder, isInRow) =>
    builder.join(isInRow && separator !== 'wrap' ? 'space' : separator)

const spanOf = (attribute: string | undefined): number =>
  Math.min(MAX_SPAN, Math.max(1, Number(attribute) || 1))

export class HtmlTable {
  /** Set if it holds a heading or another table, or says that it is layout. */
  isLayout = false
  private readonly rows: Row[] = []
  /** Every cell's content, and whatever is outside the cells, in order. */
  private readonly parts: { writes: Write[]; cell?: Cell }[] = [{ writes: [] }]
  private row = -1
  /** No cell of the row is free before this one. */
  private column = 0

  /** `placed` counts for the whole page. */
  constructor(private readonly placed: { cells: number }) {}

  startRow(line: number): void {
    this.rowAt(++this.row).position = line
    this.column = 0
    this.endCell()
  }

  startCell(isHeader: boolean, { colspan, rowspan }: Record<string, string | undefined>, line: number): void {
    if (this.row < 0) this.startRow(line)
    const writes: Write[] = []
    const cell: Cell = {
      text: '',
      isHeader,
      write: (builder) => writes.forEach((write) => write(builder, true)),
    }
    this.parts.push({ writes, cell })
    const { cells } = this.rowAt(this.row)
    while (cells[this.column]) this.column++
    const { column } = this
    const [height, width] = [spanOf(rowspan), spanOf(colspan)]
    requireTableSize(column + 1, (this.placed.cells += height * width))
    for (let down = 0; down < height; down++)
      for (let across = 0; across < width; across++) this.rowAt(this.row + down).cells[column + across] = cell
  }

  endCell(): void {
    if (this.parts.at(-1)?.cell) this.parts.push({ writes: [] })
  }

  add(write: Write, text: string): void {
    const part = this.parts.at(-1)
    part?.writes.push(write)
    if (part?.cell && part.cell.text.length <= 2 * MAX_CELL_CHARS) part.cell.text += text
  }

  write(builder: TextBuilder): void {
    const rows = this.rows.slice(0, this.row + 1)
    for (const { cell } of this.parts) if (cell) cell.text = squeeze(cell.text)
    const isData =
      !this.isLayout && this.parts.every(({ cell }) => (cell?.text.length ?? 0) <= MAX_CELL_CHARS)
    const before = builder.paragraphCount
    // A caption is outside the cells, and comes first.
    for (const { writes, cell } of this.parts) {
      if (cell && isData) continue
      builder.join('paragraph')
      for (const write of writes) write(builder, false)
    }
    if (isData)
      writeTable(builder, rows, {
        title: builder.paragraphCount > before ? builder.lastParagraph : undefined,
      })
    builder.join('paragraph')
  }

  private rowAt(index: number): Row {
    return (this.rows[index] ??= { cells: [], position: 0 })
  }
}
