import { convertBinary } from '@borgar/xlsx-convert'
import { format, getFormatDateInfo, isDateFormat, isPercentFormat } from 'numfmt'
import { count } from '../../../../domain/text.js'
import type { Content } from '../document.js'
import { damaged, elementsNamed, openArchive, type Archive } from './archive.js'
import { writeSheet, type Cell, type Row } from './tables.js'
import { squeeze, TextBuilder } from './text-builder.js'

type Workbook = Awaited<ReturnType<typeof convertBinary>>
type Sheet = Workbook['sheets'][number]

const STYLES = 'xl/styles.xml'
/** A workbook from an old Mac counts its days from 1904. */
const DAYS_TO_1904 = 1462

function placeOf(address: string): { row: number; column: number } {
  const [, letters = '', digits] = /([A-Z]+)\$?(\d+)/.exec(address) ?? []
  const column = Array.from(letters).reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0)
  return { row: Number(digits), column: column - 1 }
}

/** As the sheet shows it, save that a date is in ISO form, since its order depends on who opens the file. */
function numberCell(value: number, pattern: string, epoch: number | undefined): Cell {
  const shown = (as: string, number = value) =>
    squeeze(format(as, number, { throws: false, dateErrorNumber: true }))
  if (!isDateFormat(pattern)) {
    const exact = Number((isPercentFormat(pattern) ? value * 100 : value).toPrecision(15))
    return { text: pattern === 'General' ? String(exact) : shown(pattern), value: exact }
  }
  const { year, day } = getFormatDateInfo(pattern)
  if (!year && !day) return { text: shown(pattern) }
  const iso = !day ? 'yyyy-mm' : Number.isInteger(value) ? 'yyyy-mm-dd' : 'yyyy-mm-dd hh:mm:ss'
  return { text: shown(iso, value + (epoch === 1904 ? DAYS_TO_1904 : 0)) }
}

/** For each style, whether its text is struck out, which the converter does not say. */
async function struckStyles(archive: Archive): Promise<boolean[]> {
  if (!archive.has(STYLES)) return []
  const styles = await archive.xml(STYLES)
  const listed = (list: string, name: string) =>
    elementsNamed(list, styles).flatMap((each) => elementsNamed(name, each))
  const fonts = listed('fonts', 'font').map((font) =>
    elementsNamed('strike', font).some(({ attribs }) => !/^(0|false)$/.test(attribs.val ?? '')),
  )
  return listed('cellXfs', 'xf').map(({ attribs }) => fonts[Number(attribs.fontId)] === true)
}

function rowsOf(
  { cells, merges = [] }: Sheet,
  { styles = [], calculationProperties }: Workbook,
  isStruck: boolean[],
): Row[] {
  const byNumber = new Map<number, Row>()
  const rowAt = (position: number) => byNumber.get(position) ?? { cells: [], position }
  for (const [address, { v: value, s: style = 0 }] of Object.entries(cells)) {
    if (value === undefined || value === null || isStruck[style]) continue
    const { row, column } = placeOf(address)
    byNumber.set(row, rowAt(row))
    rowAt(row).cells[column] =
      typeof value === 'number'
        ? numberCell(value, styles[style]?.numberFormat ?? 'General', calculationProperties?.epoch)
        : { text: typeof value === 'boolean' ? String(value).toUpperCase() : squeeze(value) }
  }
  const rows = [...byNumber.values()].sort((one, other) => one.position - other.position)
  const width = rows.reduce((widest, row) => Math.max(widest, row.cells.length), 0)
  for (const range of merges) {
    const [from, to] = range.split(':').map(placeOf)
    const cell = from && byNumber.get(from.row)?.cells[from.column]
    if (!cell || !to) continue
    for (let row = from.row; row <= Math.min(to.row, rows.at(-1)?.position ?? 0); row++)
      for (let column = from.column; column <= Math.min(to.column, width - 1); column++)
        rowAt(row).cells[column] = cell
  }
  // An empty row may end a table.
  return rows.flatMap((row) =>
    byNumber.has(row.position - 1) ? row : [{ cells: [], position: row.position - 1 }, row],
  )
}

export async function readXlsx(bytes: Buffer): Promise<Content> {
  const isStruck = await struckStyles(openArchive(bytes, 'XLSX'))
  const workbook = await convertBinary(bytes, 'workbook.xlsx', { imageCallback: () => '' }).catch(() => {
    throw damaged('XLSX')
  })
  const builder = new TextBuilder('row')
  const shown = workbook.sheets.filter(({ hidden }) => !hidden)
  for (const sheet of shown) {
    const rows = rowsOf(sheet, workbook, isStruck)
    if (rows.length === 0) continue
    builder.join('paragraph').heading(1).add(squeeze(sheet.name), 1)
    writeSheet(builder, rows, { title: sheet.name })
  }

  const hidden = workbook.sheets.filter(({ hidden }) => hidden).map(({ name }) => name)
  const uncomputed = shown
    .flatMap(({ cells }) => Object.values(cells))
    .filter(({ f, v }) => f !== undefined && v === undefined)
  const unread = [
    hidden.length > 0 && `Its hidden sheets were left out: ${hidden.join(', ')}.`,
    uncomputed.length > 0 &&
      `It has ${count(uncomputed.length, 'formula')} with no stored result. Open it in a spreadsheet program and save it.`,
  ]
  return { ...builder.content(), unread: unread.filter(Boolean).join(' ') || undefined }
}
