import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import Papa from 'papaparse'
import { UnusableSource, type Content } from '../document.js'
import { labelled, lineCounter, TextBuilder } from './text-builder.js'

/** In order of preference. The comma is last, since it may be a decimal separator. */
const SEPARATORS = ['\t', ';', '|', ',']
const PREVIEW_ROWS = 50

const filled = (cells: string[]): number => cells.filter((cell) => cell.trim()).length

function mostCommon(numbers: number[]): { value: number; times: number } {
  const tallies = numbers.map((value) => ({ value, times: numbers.filter((n) => n === value).length }))
  return tallies.sort((a, b) => b.times - a.times || b.value - a.value)[0] ?? { value: 0, times: 0 }
}

/** The separator that gives the most rows of equal width. */
function separatorOf(text: string): string {
  const fit = (delimiter: string): number => {
    const { data } = Papa.parse<string[]>(text.slice(0, 65_536), { delimiter, preview: PREVIEW_ROWS })
    return mostCommon(data.map((cells) => cells.length).filter((width) => width > 1)).times
  }
  const declared = /^"?sep=(.)/i.exec(text)?.[1]
  return declared ?? SEPARATORS.reduce((best, next) => (fit(next) > fit(best) ? next : best))
}

function rowsOf(text: string): { cells: string[]; line: number }[] {
  const rows: { cells: string[]; line: number }[] = []
  const lineAt = lineCounter(text)
  let start = 0
  Papa.parse<string[]>(text, {
    delimiter: separatorOf(text),
    newline: '\n',
    step: ({ data: cells, errors, meta }) => {
      const line = lineAt(start)
      if (errors.some(({ code }) => code === 'MissingQuotes')) {
        throw new UnusableSource(
          'failed',
          `A quotation mark in line ${line} is never closed. Close or remove it.`,
        )
      }
      if (filled(cells) > 0 && !/^sep=/i.test(cells[0] ?? '')) rows.push({ cells, line })
      start = meta.cursor
    },
  })
  return rows
}

/** Titles, notes and group names above the header fill fewer cells than the table does. */
function headerIndex(rows: string[][]): number {
  const usual = mostCommon(rows.map(filled).filter((width) => width > 1)).value
  // The corner above a column of row names is often left empty.
  const full = rows.findIndex((cells) => filled(cells.slice(1)) + 1 >= usual)
  const holdsNumbers = rows[full]?.some((cell) => /^[-\d\s.,]+$/.test(cell) && /\d/.test(cell))
  return holdsNumbers ? rows.findIndex((cells) => filled(cells) > usual / 2) : full
}

export async function readCsv(text: string): Promise<Content> {
  const rows = rowsOf(text)
  const headerAt = headerIndex(rows.slice(0, PREVIEW_ROWS).map(({ cells }) => cells))
  const headers = rows[headerAt]?.cells ?? []
  const builder = new TextBuilder('line')
  for (const [index, { cells, line }] of rows.entries()) {
    if (index % 10_000 === 0) await yieldToEventLoop()
    if (index === headerAt) continue
    builder.join('paragraph').add(labelled(index > headerAt ? headers : [], cells), line)
  }
  return builder.content()
}
