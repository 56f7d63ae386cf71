import Papa from 'papaparse'
import { mostCommon } from '../../../../domain/research/tables/grid.js'
import { UnusableSource, type Content } from '../document.js'
import { writeSheet, type Row } from './tables.js'
import { lineCounter, squeeze, TextBuilder } from './text-builder.js'
import { requireTableSize } from './limits.js'

/** In order of preference. The comma is last, since it may be a decimal separator. */
const SEPARATORS = ['\t', ';', '|', ',']
const PREVIEW_ROWS = 50

/** The separator that gives the most rows of equal width. */
function separatorOf(text: string): string {
  const fit = (delimiter: string): number => {
    const { data } = Papa.parse<string[]>(text.slice(0, 65_536), { delimiter, preview: PREVIEW_ROWS })
    return mostCommon(data.map((cells) => cells.length).filter((width) => width > 1)).times
  }
  const declared = /^"?sep=(.)/i.exec(text)?.[1]
  return declared ?? SEPARATORS.reduce((best, next) => (fit(next) > fit(best) ? next : best))
}

/** Excel is given `="007"` to keep a number as text. */
const cellOf = (text: string) => ({ text: squeeze(text).replace(/^="(.*)"$/, '$1') })

function rowsOf(text: string, delimiter: string): Row[] {
  const rows: Row[] = []
  const lineAt = lineCounter(text)
  let [start, total] = [0, 0]
  Papa.parse<string[]>(text, {
    delimiter,
    newline: '\n',
    step: ({ data: cells, errors, meta }) => {
      const line = lineAt(start)
      if (errors.some(({ code }) => code === 'MissingQuotes')) {
        throw new UnusableSource(
          'failed',
          `A quotation mark in line ${line} is never closed. Close or remove it.`,
        )
      }
      requireTableSize(cells.length, (total += cells.length))
      if (start > 0 || !/^sep=/i.test(cells[0] ?? '')) rows.push({ cells: cells.map(cellOf), position: line })
      start = meta.cursor
    },
  })
  return rows
}

export function readCsv(text: string): Content {
  const separator = separatorOf(text)
  const builder = new TextBuilder('line')
  writeSheet(builder, rowsOf(text, separator), { likelyDecimalComma: separator === ';' })
  return builder.content()
}
