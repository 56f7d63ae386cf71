/** A PDF has only pieces of text with their places. This joins them into spans, and spans into lines. */
import { z } from 'zod'
import { squeeze } from '../text-builder.js'

/** Text on one baseline with no wide gap in it: a line of a column, or of a table's cell. */
export interface Span {
  text: string
  left: number
  right: number
  /** The baseline, from the top of the page. */
  y: number
  /** The last baseline of a cell that wraps. */
  lastY?: number
  size: number
  font: string
  /** Its place in the order of drawing. */
  order: number
}

export interface Line {
  spans: Span[]
  y: number
  size: number
  page: number
}

const runSchema = z.object({
  str: z.string(),
  width: z.number(),
  fontName: z.string(),
  transform: z.array(z.number()),
})

/** In font sizes. Words stand closer than this, and columns further apart. */
const MAX_WORD_GAP = 0.85
/** A list's bullet or a section's number belongs to the text after it, however far off. */
const MARKER = /^(?:[•▪◦●■*–\p{Co}]|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]|\[\d+\])$/u

/** `view` turns the page upright. Text at an angle, such as a watermark, is returned apart. */
export function spansOf(items: unknown[], view: number[]): { spans: Span[]; slanted: string[] } {
  const [va = 1, vb = 0, vc = 0, vd = 1, ve = 0, vf = 0] = view
  const spans: Span[] = []
  const slanted: string[] = []
  let [hasSpace, wasRaised] = [false, false]
  for (const item of items) {
    const { str = '', width = 0, fontName: font = '', transform = [] } = runSchema.safeParse(item).data ?? {}
    const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0] = transform
    hasSpace ||= str.trim() === ''
    if (str.trim() === '') continue
    if (Math.abs(vb * a + vd * b) > 0.1 * Math.abs(va * a + vc * b)) {
      slanted.push(str)
      continue
    }
    const left = va * e + vc * f + ve
    const run = {
      text: str,
      left,
      right: left + width,
      y: vb * e + vd * f + vf,
      size: Math.hypot(c, d),
      font,
      order: spans.length,
    }
    const last = spans.at(-1)
    const size = Math.max(run.size, last?.size ?? 0)
    const gap = last ? Math.max(run.left - last.right, last.left - run.right) : Infinity
    const maxGap = (MARKER.test(last?.text ?? '') && !/^[\d.,\s]+$/.test(str) ? 3 : MAX_WORD_GAP) * size
    if (!last || gap > maxGap || Math.abs(run.y - last.y) > 0.6 * size) {
      spans.push(run)
      wasRaised = false
    } else {
      // Run together, $480 and the mark of footnote 2 would read as $4802.
      const isRaised: boolean = run.size < 0.9 * last.size && last.y - run.y > 0.15 * last.size
      const followsMark = last.size < 0.9 * run.size && run.y - last.y > 0.15 * run.size
      const joint =
        isRaised && !wasRaised && /^[-−]?\d|^[a-z]$/.test(str)
          ? '^'
          : hasSpace || followsMark || gap > 0.15 * size
            ? ' '
            : ''
      last.text += joint + str
      Object.assign(last, { left: Math.min(last.left, run.left), right: Math.max(last.right, run.right) })
      if (run.size > last.size) Object.assign(last, { y: run.y, size: run.size })
      wasRaised = isRaised
    }
    hasSpace = false
  }
  return { spans: spans.map((span) => ({ ...span, text: squeeze(span.text) })), slanted }
}

/** From top to bottom, each from left to right. */
export function linesOf(spans: Span[], page: number): Line[] {
  const lines: Line[] = []
  for (const span of spans.toSorted((one, other) => one.y - other.y)) {
    const line = lines.at(-1)
    if (!line || span.y - line.y > 0.5 * Math.max(line.size, span.size))
      lines.push({ spans: [span], y: span.y, size: span.size, page })
    else {
      line.spans.push(span)
      if (span.size > line.size) Object.assign(line, { y: span.y, size: span.size })
    }
  }
  return lines.map((line) => ({ ...line, spans: withNeighboursJoined(line) }))
}

/** A file may draw the parts of one span at different times, such as all its footnote marks last. */
function withNeighboursJoined({ spans, y, size }: Line): Span[] {
  const joined: Span[] = []
  for (const span of spans.toSorted((one, other) => one.left - other.left)) {
    const last = joined.at(-1)
    if (!last || span.left - last.right > MAX_WORD_GAP * size) joined.push({ ...span })
    else if (last.text !== span.text || span.left >= last.right) {
      const isRaised = span.size < 0.9 * size && y - span.y > 0.15 * size
      Object.assign(last, {
        text: `${last.text}${isRaised ? '^' : ' '}${span.text}`,
        right: Math.max(last.right, span.right),
      })
    }
  }
  return joined
}

/** Lines in the order of drawing, which keeps a formula or a note in the margin together. */
export function asDrawn(lines: Line[]): Line[] {
  const drawn: Line[] = []
  const spans = lines.flatMap((line) =>
    line.spans.map((span) => ({ ...line, spans: [span], order: span.order })),
  )
  for (const { order, ...line } of spans.sort((one, other) => one.order - other.order)) {
    const wraps = line.spans.some(({ y, lastY = y }) => lastY - y > line.size)
    if (drawn.at(-1)?.y === line.y && !wraps) drawn.at(-1)?.spans.push(...line.spans)
    else drawn.push(line)
  }
  return drawn
}

export const textOf = ({ spans }: Pick<Line, 'spans'>): string => spans.map(({ text }) => text).join(' ')
