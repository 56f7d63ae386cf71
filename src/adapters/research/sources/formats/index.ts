import { extname } from 'node:path'
import { MEGABYTE, tooLarge, Unusable, type Content } from '../document.js'
import { decode } from './decode.js'
import { readJson } from './json.js'
import { readText } from './text.js'

const EXTENSIONS = {
  text: ['', 'md', 'markdown', 'mdx', 'txt', 'text', 'rst', 'adoc', 'asciidoc', 'org', 'tex', 'log'],
  html: ['html', 'htm', 'xhtml'],
  pdf: ['pdf'],
  docx: ['docx'],
  csv: ['csv', 'tsv', 'tab'],
  json: ['json', 'jsonl', 'ndjson'],
}
export type Format = keyof typeof EXTENSIONS

export function formatOfName(name: string): Format | undefined {
  const extension = extname(name).slice(1).toLowerCase()
  return (Object.keys(EXTENSIONS) as Format[]).find((format) => EXTENSIONS[format].includes(extension))
}

/** Most of a large PDF or DOCX is pictures, which cost nothing to pass over. */
export const sizeLimit = (format: Format): number =>
  (format === 'pdf' || format === 'docx' ? 100 : 20) * MEGABYTE

const META_CHARSET = /(?:<meta[^>]+charset|<\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)/i

/** Data that was pasted from a chat comes in a Markdown fence. */
const unfenced = (text: string): string => (text.startsWith('```') ? text.replace(/^```\w*$/gm, '') : text)

/** `unit` is what to count where there is a choice: nobody sees the lines of a web page. */
export async function readContent(
  bytes: Buffer,
  format: Format,
  { unit, charset }: { unit: 'line' | 'paragraph'; charset?: string },
): Promise<Content> {
  if (bytes.length === 0) throw new Unusable('empty', 'It is empty.')
  if (bytes.length > sizeLimit(format)) throw tooLarge(sizeLimit(format))
  if (format === 'pdf' || bytes.toString('latin1', 0, 5) === '%PDF-') {
    return (await import('./pdf.js')).readPdf(bytes)
  }
  if (format === 'docx') return (await import('./docx.js')).readDocx(bytes)
  const text = await decode(bytes, charset ?? META_CHARSET.exec(bytes.toString('latin1', 0, 2048))?.[1])
  switch (format) {
    case 'html':
      return (await import('./html.js')).readHtml(text, unit)
    case 'csv':
      return (await import('./csv.js')).readCsv(unfenced(text))
    case 'json':
      return readJson(unfenced(text), unit)
    case 'text':
      return readText(text)
  }
}
