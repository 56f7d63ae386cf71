/** A small file can stand for a huge table, since short rows are padded, cells are merged and headers are repeated. */
import { count } from '../../../../domain/text.js'
import { UnusableSource } from '../document.js'

/** As in a spreadsheet. */
const MAX_COLUMNS = 16_384
const MAX_CELLS = 5_000_000
const MAX_TEXT_CHARS = 150_000_000

const overLimit = (what: string) => new UnusableSource('skipped', `${what}. Split it, or give only a part.`)

/** `cells` counts the empty ones too. */
export function requireTableSize(columns: number, cells: number): void {
  if (columns > MAX_COLUMNS) throw overLimit(`A table of it has over ${count(MAX_COLUMNS, 'column')}`)
  if (cells > MAX_CELLS) throw overLimit(`Its tables have over ${count(MAX_CELLS, 'cell')}`)
}

export function requireTextSize(chars: number): void {
  if (chars > MAX_TEXT_CHARS)
    throw overLimit(`With each value after its name, it has over ${count(MAX_TEXT_CHARS, 'character')}`)
}
