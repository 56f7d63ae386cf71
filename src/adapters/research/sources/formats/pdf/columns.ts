/** Puts a page's lines in reading order, one column after another, in whatever order they were drawn. */
import { linesOf, textOf, type Line, type Span } from './spans.js'

const MIN_PROSE_CHARS = 24
const MIN_LINES = 2
/** Beside this many lines of prose, anything is another column, such as a table or a short last one. */
const MANY_LINES = 8

const wordsIn = (text: string): number =>
  text.split(' ').length + (text.match(/[\u3040-\u9fff]/g)?.length ?? 0) / 2
const isLong = ({ text }: Span): boolean => text.length >= MIN_PROSE_CHARS || wordsIn(text) >= 5

/** Lines of running text are long, or go on from the line above. A table's cells are neither. */
function isProse(spans: Span[]): boolean {
  const continuing = spans.filter(
    (span, index) => /^\p{Ll}/u.test(span.text) && wordsIn(spans[index - 1]?.text ?? '') >= 3,
  )
  const long = spans.filter((span) => isLong(span) && wordsIn(span.text) >= 5)
  return (
    spans.length >= MIN_LINES &&
    (long.length >= 0.6 * spans.length || (continuing.length >= 0.4 * spans.length && spans.some(isLong)))
  )
}

function areColumns(left: Line[], right: Line[]): boolean {
  const [nearLeft, nearRight] = [
    left.flatMap(({ spans }) => spans.at(-1) ?? []),
    right.flatMap(({ spans }) => spans[0] ?? []),
  ]
  // In a table, the cells before a long one name its row.
  if (left.filter(({ spans }) => spans.length > 1).length > left.length / 2) return false
  const wraps = (lines: Line[]) =>
    lines.length >= MANY_LINES &&
    lines.filter((line) => /^\p{Ll}.* .* .* /u.test(textOf(line))).length > lines.length / 2
  return (isProse(nearLeft) && isProse(nearRight)) || (isProse(nearLeft) && wraps(left) && right.length > 0)
}

/** The left edges that several spans share, where another span ends before them on the page. */
function gutterCandidates(spans: Span[]): number[] {
  const firstEnd = spans.filter(isLong).reduce((first, { right }) => Math.min(first, right), Infinity)
  const edges = spans.map(({ left }) => Math.floor(left)).filter((edge) => edge > firstEnd)
  return [...new Set(edges)]
    .filter((edge) => edges.filter((other) => other >= edge && other <= edge + 1).length >= MIN_LINES)
    .sort((one, other) => one - other)
}

/** Splits the lines where one crosses the gutter, as a title or a wide table does. */
function bandsOf(lines: Line[], gutter: number): { lines: Line[]; isCrossed: boolean }[] {
  const bands: { lines: Line[]; isCrossed: boolean }[] = []
  for (const line of lines) {
    const isCrossed = line.spans.some(({ left, right }) => left < gutter - 1 && right > gutter - 1)
    if (bands.at(-1)?.isCrossed !== isCrossed) bands.push({ lines: [], isCrossed })
    bands.at(-1)?.lines.push(line)
  }
  return bands
}

/** The blocks of a page, each of one column. */
export function inReadingOrder(lines: Line[]): Line[][] {
  const page = lines[0]?.page ?? 0
  for (const gutter of gutterCandidates(lines.flatMap(({ spans }) => spans))) {
    const bands = bandsOf(lines, gutter)
    for (const [index, band] of bands.entries()) {
      if (band.isCrossed) continue
      const spans = band.lines.flatMap((line) => line.spans)
      const left = linesOf(
        spans.filter((span) => span.left < gutter - 1),
        page,
      )
      const right = linesOf(
        spans.filter((span) => span.left >= gutter - 1),
        page,
      )
      if (!areColumns(left, right)) continue
      const [above, below] = [bands.slice(0, index), bands.slice(index + 1)].map((part) =>
        part.flatMap((each) => each.lines),
      )
      return [above ?? [], left, right, below ?? []].flatMap(inReadingOrder)
    }
  }
  return lines.length > 0 ? [lines] : []
}
