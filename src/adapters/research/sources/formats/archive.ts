/** DOCX, XLSX, PPTX and EPUB are zip files of XML. */
import { posix } from 'node:path'
import { ZipArchive } from '@borgar/zip'
import { DomUtils, parseDocument } from 'htmlparser2'
import { decode } from '../../../fs/encoding.js'
import { MEGABYTE, UnusableSource } from '../document.js'

const MAX_UNPACKED_BYTES = 200 * MEGABYTE

export type XmlElement = ReturnType<typeof DomUtils.findAll>[number]

export const damaged = (format: string): UnusableSource =>
  new UnusableSource(
    'failed',
    `It is damaged, has a password, or is no ${format} file. Save it again as ${format}.`,
  )

/** The elements with this name, whatever their namespace's prefix. */
export const elementsNamed = (name: string, { children }: Pick<XmlElement, 'children'>): XmlElement[] =>
  DomUtils.findAll((element) => element.name.replace(/.*:/, '') === name, children)

/** The path in the archive that a reference in the file `from` names. */
export const referredPath = (from: string, reference: string): string =>
  posix.resolve('/', posix.dirname(from), decodeURIComponent(reference)).slice(1)

export interface Archive {
  has: (path: string) => boolean
  text: (path: string) => Promise<string>
  xml: (path: string) => Promise<Pick<XmlElement, 'children'>>
}

export function openArchive(bytes: Buffer, format: string): Archive {
  let zip: ZipArchive
  try {
    zip = new ZipArchive(new Uint8Array(bytes).buffer)
  } catch {
    throw damaged(format)
  }
  const texts = zip.files.filter((name) => /\.(xml|rels|x?html?)$/i.test(name))
  if (texts.reduce((sum, name) => sum + (zip.info(name)?.size ?? 0), 0) > MAX_UNPACKED_BYTES)
    throw new UnusableSource(
      'skipped',
      `Its text unpacks to more than the limit of ${MAX_UNPACKED_BYTES / MEGABYTE} MB.`,
    )

  async function text(path: string): Promise<string> {
    const content = await zip.read(path).catch(() => undefined)
    if (content === undefined) throw damaged(format)
    return decode(Buffer.from(content)).text
  }
  return {
    has: (path: string) => zip.has(path),
    text,
    xml: async (path: string) => parseDocument(await text(path), { xmlMode: true }),
  }
}
