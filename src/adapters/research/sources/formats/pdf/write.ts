/** Writes a PDF's lines as paragraphs, headings and tables. */
import { mostCommon } from '../../../../../domain/research/tables/grid.js'
import type { Content } from '../../document.js'
import { writeTable } from '../tables.js'
import { TextBuilder } from '../text-builder.js'
import { textOf, type Line } from './spans.js'
import { DOT_LEADER, withTables } from './tables.js'

const MAX_HEADING_CHARS = 120
const MIN_REPEATS = 3

/**
 * Drops page numbers and running heads, which would split the sentences that cross a page. They stand apart at its top
 * or bottom, and differ only in their numbers. The first of each text is kept.
 */
export function withoutRunningHeads(pages: Line[][]): Line[][] {
  const standsApart = (line?: Line, next?: Line) =>
    line && next && line.spans.length <= 3 && Math.abs(line.y - next.y) > 1.8 * line.size
  const edges = pages.flatMap((lines) => [
    ...(standsApart(lines[0], lines[1]) ? lines.slice(0, 1) : []),
    ...(standsApart(lines.at(-1), lines.at(-2)) ? lines.slice(-1) : []),
  ])
  const groups = new Map<string, Line[]>()
  for (const line of edges) {
    // Only a number that follows the page's may differ. Any other is data.
    const text = textOf(line).replace(/\d+/, (number) => `#${line.page - Number(number)}`)
    const last = textOf(line).replace(/\d+(?=\D*$)/, (number) => `#${line.page - Number(number)}`)
    for (const key of new Set([text, last, textOf(line)])) groups.set(key, [...(groups.get(key) ?? []), line])
  }
  const repeated = [...groups.values()].filter(({ length }) => length >= MIN_REPEATS)
  const dropped = new Set(
    repeated.flatMap((lines) => lines.filter((line, index) => index > 0 || !/\p{L}/u.test(textOf(line)))),
  )
  return pages.map((lines) => lines.filter((line) => !dropped.has(line)))
}

/** A larger gap between two lines, or a change of font size, starts a paragraph. */
function startsParagraph(line: Line, previous: Line, usualGap: number): boolean {
  if (Math.abs(line.size - previous.size) > 1 || /^[•▪◦●]/.test(textOf(line))) return true
  if (DOT_LEADER.test(textOf(previous))) return true
  const gap = line.y - (previous.spans.at(-1)?.lastY ?? previous.y)
  const newColumn = line.page !== previous.page || gap <= 0
  return newColumn ? !/^\p{Ll}/u.test(textOf(line)) : gap > Math.min(usualGap * 1.25, line.size * 2.5)
}

export function writeBlocks(blocks: Line[][]): Content {
  const lines = blocks.flat()
  const gaps = lines.map((line, index) => line.y - (lines[index - 1]?.y ?? Infinity)).filter((gap) => gap > 1)
  const usualGap = gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 3)] ?? Infinity
  const bodySize = mostCommon(lines.map(({ size }) => Math.round(size))).value ?? 0
  const headingSizes = [...new Set(lines.map(({ size }) => Math.round(size)))]
    .filter((size) => size > bodySize * 1.1)
    .sort((a, b) => b - a)
  const compounds = new Set(
    lines.flatMap(
      (line) =>
        textOf(line)
          .toLowerCase()
          .match(/(?<!\p{L})\p{L}+-\p{L}+/gu) ?? [],
    ),
  )

  const builder = new TextBuilder('page')
  const parts = withTables(blocks)
  for (const [index, line] of parts.entries()) {
    if ('rows' in line) {
      writeTable(builder, line.rows)
      continue
    }
    const following = parts[index + 1]
    const [text, next] = [textOf(line), following && 'spans' in following ? following : undefined]
    const ends = !next || startsParagraph(next, line, usualGap)
    const head = ends ? undefined : /\p{L}+-$/u.exec(text.slice(-60))?.[0]
    const tail = next && /^\p{Ll}+/u.exec(textOf(next))?.[0]
    // A hyphen at a line's end is the typesetter's, unless the document writes the word with one elsewhere.
    const isSplit = head && tail && !compounds.has((head + tail).toLowerCase())
    const level = headingSizes.indexOf(Math.round(line.size)) + 1
    if (level > 0 && text.length <= MAX_HEADING_CHARS) builder.heading(level)
    builder.add(isSplit ? text.slice(0, -1) : text, line.page)
    if (!head) builder.join(ends ? 'paragraph' : 'wrap')
  }
  return builder.content()
}
