import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { getDocumentProxy } from 'unpdf'
import { z } from 'zod'
import { messageOf } from '../../../../domain/errors.js'
import { UnusableSource, type Content } from '../document.js'
import { TextBuilder, squeeze } from './text-builder.js'

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>

interface PdfLine {
  text: string
  page: number
  y: number
  height: number
}

const runSchema = z.object({
  str: z.string(),
  hasEOL: z.boolean(),
  height: z.number(),
  transform: z.array(z.number()),
})
const infoSchema = z.object({ Title: z.string() })

async function linesOf(pdf: Pdf, page: number): Promise<PdfLine[]> {
  const lines: PdfLine[] = []
  let line: PdfLine | undefined
  for (const item of (await (await pdf.getPage(page)).getTextContent()).items) {
    const run = runSchema.safeParse(item).data
    if (!run) continue
    if (!line && run.str.trim()) {
      line = { text: '', page, y: run.transform[5] ?? 0, height: run.height }
      lines.push(line)
    }
    if (line) line.text += run.str
    if (run.hasEOL) line = undefined
  }
  return lines.map((each) => ({ ...each, text: squeeze(each.text) }))
}

/** A PDF has only lines. A larger gap between two, or a change of font size, starts a paragraph. */
function startsParagraph(line: PdfLine, previous: PdfLine, usualGap: number): boolean {
  if (Math.abs(line.height - previous.height) > 1) return true
  const gap = previous.y - line.y
  const newColumn = line.page !== previous.page || gap < 0
  return newColumn ? !/^\p{Ll}/u.test(line.text) : gap > Math.min(usualGap * 1.25, line.height * 2.5)
}

function proseOf(lines: PdfLine[]): Content {
  const gaps = lines.map((line, index) => (lines[index - 1]?.y ?? 0) - line.y).filter((gap) => gap > 1)
  const usualGap = gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 3)] ?? Infinity
  const compounds = new Set(
    lines.flatMap(({ text }) => text.toLowerCase().match(/(?<!\p{L})\p{L}+-\p{L}+/gu) ?? []),
  )
  const builder = new TextBuilder('page')
  for (const [index, line] of lines.entries()) {
    const next = lines[index + 1]
    const ends = !next || startsParagraph(next, line, usualGap)
    const head = ends ? undefined : /\p{L}+-$/u.exec(line.text.slice(-60))?.[0]
    const tail = /^\p{Ll}+/u.exec(next?.text ?? '')?.[0]
    // A hyphen at a line's end is the typesetter's, unless the document writes the word with one elsewhere.
    const isSplit = head && tail && !compounds.has((head + tail).toLowerCase())
    builder.add(isSplit ? line.text.slice(0, -1) : line.text, line.page)
    if (!head) builder.join(ends ? 'paragraph' : 'wrap')
  }
  return builder.content()
}

export async function readPdf(bytes: Buffer): Promise<Content> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error: unknown) => {
    throw /password/i.test(messageOf(error))
      ? new UnusableSource('failed', 'The PDF needs a password. Save a copy without one.')
      : new UnusableSource('failed', `It is not a readable PDF: ${messageOf(error)}`)
  })
  try {
    const pages: PdfLine[][] = []
    for (let page = 1; page <= pdf.numPages; page++) {
      pages.push(await linesOf(pdf, page))
      await yieldToEventLoop()
    }
    const content = proseOf(pages.flat())
    if (!content.text)
      throw new UnusableSource('empty', 'The PDF holds no text. If it is a scan, run OCR on it.')
    return { ...content, title: infoSchema.safeParse((await pdf.getMetadata()).info).data?.Title }
  } finally {
    await pdf.loadingTask.destroy()
  }
}
