import Papa from 'papaparse'
import type { DataTable } from '../../../domain/research/report/aggregate.js'

/** Papa's own pattern misses a cell of several lines. It tests only strings, so a negative number stays one. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r])/

/** Without it, Excel reads UTF-8 as the local code page. */
const BOM = '\uFEFF'

export function renderCsv({ rows }: DataTable): string {
  const table = {
    fields: ['label', 'value', 'unit', 'date', 'source', 'quote'],
    data: rows.map(({ figure: { label, value, unit, date }, source, quote }) => [
      label,
      value,
      unit,
      date,
      source,
      quote,
    ]),
  }
  return `${BOM}${Papa.unparse(table, { escapeFormulae: FORMULA })}\r\n`
}
