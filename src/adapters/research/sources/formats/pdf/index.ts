import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { getDocumentProxy, getResolvedPDFJS } from 'unpdf'
import { z } from 'zod'
import { messageOf } from '../../../../../domain/errors.js'
import { clip, count } from '../../../../../domain/text.js'
import { UnusableSource, type Content } from '../../document.js'
import { squeeze } from '../text-builder.js'
import { inReadingOrder } from './columns.js'
import { linesOf, spansOf, type Line } from './spans.js'
import { withoutRunningHeads, writeBlocks } from './write.js'

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>['getPage']>>

const infoSchema = z.object({ Title: z.string() })
/** A scan may have a page number or a stamp as text. */
const MAX_SCAN_CHARS = 40

async function readPage(page: Page): Promise<{ lines: Line[]; slanted: Line[]; isScan: boolean }> {
  const { items } = await page.getTextContent()
  // A wide table is often turned on its side, so read the page in the direction that most of its text has.
  const [{ spans, slanted } = { spans: [], slanted: [] }] = [0, 90, 270]
    .map((turn) => spansOf(items, page.getViewport({ scale: 1, rotation: page.rotate + turn }).transform))
    .sort((one, other) => one.slanted.join('').length - other.slanted.join('').length)
  const text = squeeze(slanted.join(' '))
  const { OPS } = await getResolvedPDFJS()
  const images: number[] = [OPS.paintImageXObject, OPS.paintInlineImageXObject, OPS.paintImageMaskXObject]
  const isBare = spans.reduce((length, span) => length + span.text.length, text.length) <= MAX_SCAN_CHARS
  return {
    lines: linesOf(spans, page.pageNumber),
    slanted: text
      ? linesOf([{ text, left: 0, right: 0, y: 0, size: 0, font: '', order: 0 }], page.pageNumber)
      : [],
    isScan: isBare && (await page.getOperatorList()).fnArray.some((operator) => images.includes(operator)),
  }
}

export async function readPdf(bytes: Buffer): Promise<Content> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error: unknown) => {
    throw /password/i.test(messageOf(error))
      ? new UnusableSource('failed', 'The PDF needs a password. Save a copy without one.')
      : new UnusableSource('failed', `It is not a readable PDF: ${messageOf(error)}`)
  })
  try {
    const pages = []
    for (let number = 1; number <= pdf.numPages; number++) {
      pages.push(await readPage(await pdf.getPage(number)))
      await yieldToEventLoop()
    }
    const bodies = withoutRunningHeads(pages.map(({ lines }) => lines))
    const content = writeBlocks(
      pages.flatMap(({ slanted }, index) => [...inReadingOrder(bodies[index] ?? []), slanted]),
    )
    const scans = pages.flatMap(({ isScan }, index) => (isScan ? [index + 1] : []))
    if (!content.text || scans.length === pages.length)
      throw new UnusableSource('empty', 'The PDF holds no text. If it is a scan, run OCR on it.')
    const unread = `It has ${count(scans.length, 'page')} with an image and no text (${clip(scans.join(', '), 80)}). If that is a scan, run OCR on it.`
    const title = infoSchema.safeParse((await pdf.getMetadata()).info).data?.Title
    return { ...content, title, ...(scans.length > 0 && { unread }) }
  } finally {
    await pdf.loadingTask.destroy()
  }
}
