import Papa from 'papaparse'
import { labelOf, type DataTable } from '../../../domain/research/report/aggregate.js'

/** Papa's own pattern misses a cell of several lines. It tests only strings, so a negative number stays one. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r])/

/** Without it, Excel reads UTF-8 as the local code page. */
const BOM = '\uFEFF'

export function renderCsv({ rows }: DataTable): string {
  const table = {
    fields: ['label', 'value', 'unit', 'date', 'source', 'quote'],
    data: rows.map((row) => [
      labelOf(row),
      row.figure.value,
      row.figure.unit,
      row.figure.date,
      row.source,
      row.quote,
    ]),
  }
  return `${BOM}${Papa.unparse(table, { escapeFormulae: FORMULA })}\r\n`
}
