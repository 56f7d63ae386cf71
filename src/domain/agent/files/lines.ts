/** Lines as a model is shown them: counted from 1, numbered, and bounded. */
import { WaggleError } from '../../errors.js'
import { clip, count } from '../../text.js'

const MAX_LINE_CHARS = 2000
/** A longer result of a tool is cut in the middle. */
export const MAX_RESULT_CHARS = 24_000
/** So that a page is never cut. */
const MAX_PAGE_CHARS = 20_000

/** A lone CR ends no line, as for grep and sed. */
export const withLf = (text: string): string => text.replaceAll('\r\n', '\n')

export const linesOf = (text: string): string[] =>
  text === '' ? [] : withLf(text).replace(/\n$/, '').split('\n')

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length

export function numbered(line: string, number: number): string {
  const rest =
    line.length > MAX_LINE_CHARS ? ` [${count(line.length, 'character')}: use the shell for the rest]` : ''
  return `${number}\t${clip(line, MAX_LINE_CHARS)}${rest}`
}

export interface LineRange {
  startLine?: number
  endLine?: number
}

/** Reads `offset` and `limit`, which other programs' tools take, as a range. An offset of 0 is the start too. */
export function rangeOf({
  offset,
  limit,
  ...range
}: LineRange & { offset?: number; limit?: number }): LineRange {
  const startLine = range.startLine ?? (offset === undefined ? undefined : Math.max(offset, 1))
  const last = limit === undefined ? undefined : (startLine ?? 1) + limit - 1
  return { startLine, endLine: last === undefined ? range.endLine : Math.min(last, range.endLine ?? last) }
}

/** The lines that a page holds, which may be fewer than were asked for. */
export interface ShownLines {
  first: number
  last: number
  total: number
}

export function showLines(
  text: string,
  { startLine = 1, endLine = Infinity }: LineRange,
): ShownLines & { page: string } {
  const lines = linesOf(text)
  if (lines.length === 0) return { page: '[The file is empty.]', first: 1, last: 0, total: 0 }
  if (endLine < startLine)
    throw new WaggleError('endLine is before startLine. Give the first line, then the last.')
  if (startLine > lines.length)
    throw new WaggleError(`The file has only ${count(lines.length, 'line')}. Give a lower startLine.`)

  const page: string[] = []
  let room = MAX_PAGE_CHARS
  for (const line of lines.slice(startLine - 1, endLine)) {
    const shown = numbered(line, startLine + page.length)
    room -= shown.length + 1
    if (room < 0) break
    page.push(shown)
  }
  const last = startLine + page.length - 1
  if (last < lines.length)
    page.push(`[Lines ${startLine} to ${last} of ${lines.length}. Read on with startLine ${last + 1}.]`)
  return { page: page.join('\n'), first: startLine, last, total: lines.length }
}
