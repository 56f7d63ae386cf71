import { extname } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { plainText } from '../../../../domain/text.js'
import { decode } from '../../../fs/encoding.js'
import { MEGABYTE, tooLarge, UnusableSource, type Content } from '../document.js'
import { readJson } from './json.js'
import { readText } from './text.js'

const EXTENSIONS = {
  text: ['', 'md', 'markdown', 'mdx', 'txt', 'text', 'rst', 'adoc', 'asciidoc', 'org', 'tex', 'log'],
  xlsx: ['xlsx', 'xlsm'],
  pptx: ['pptx'],
  epub: ['epub'],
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

/** Most of a large PDF, DOCX, PPTX or EPUB is images, which cost nothing to skip. */
export const sizeLimit = (format: Format): number =>
  (['pdf', 'docx', 'pptx', 'epub'].includes(format) ? 100 : 20) * MEGABYTE

const META_CHARSET = /(?:<meta[^>]+charset|<\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)/i

/** Data that was pasted from a chat comes in a Markdown fence. */
const unfenced = (text: string): string => (text.startsWith('```') ? text.replace(/^```\w*$/gm, '') : text)

const SAMPLE_CHARS = 32_768

/** Drops terminal colours and control characters. Text that is full of the latter is a binary file. */
function printable(text: string): string {
  const plain = plainText(text.includes('\x1B[') ? stripVTControlCharacters(text) : text)
  const sample = plain.slice(0, SAMPLE_CHARS)
  const controls = sample.match(/[^\P{Cc}\s]/gu)?.length ?? 0
  if (controls > 1 + sample.length / 25)
    throw new UnusableSource(
      'skipped',
      'It is a binary file, or UTF-16 with no BOM. If it is text, save it as UTF-8.',
    )
  return plain.replace(/[^\P{Cc}\s]|[\u00AD\uFEFF]/gu, '')
}

interface ReadOptions {
  /** What citations count, for formats that offer a choice. The line numbers of a web page mean nothing to a reader. */
  unit: 'line' | 'paragraph'
  charset?: string
  /** Keeps text files, and code in HTML, exactly as they are written. */
  verbatim?: boolean
}

export async function readContent(
  bytes: Buffer,
  format: Format,
  { charset, ...options }: ReadOptions,
): Promise<Content> {
  if (bytes.length === 0) throw new UnusableSource('empty', 'It is empty.')
  if (bytes.length > sizeLimit(format)) throw tooLarge(sizeLimit(format))
  if (format === 'pdf' || bytes.toString('latin1', 0, 5) === '%PDF-') {
    return (await import('./pdf/index.js')).readPdf(bytes)
  }
  if (format === 'docx') return (await import('./docx.js')).readDocx(bytes)
  if (format === 'xlsx') return (await import('./xlsx.js')).readXlsx(bytes)
  if (format === 'pptx') return (await import('./pptx.js')).readPptx(bytes)
  if (format === 'epub') return (await import('./epub.js')).readEpub(bytes)
  const declared = charset ?? META_CHARSET.exec(bytes.toString('latin1', 0, 2048))?.[1]
  const { text, encoding, guessed } = decode(bytes, declared)
  const content = await parseText(printable(text), format, options)
  return guessed ? { ...content, guessedEncoding: encoding } : content
}

async function parseText(
  text: string,
  format: 'html' | 'csv' | 'json' | 'text',
  { unit, verbatim }: ReadOptions,
): Promise<Content> {
  if (verbatim && format !== 'html') return { text, unit, marks: [] }
  switch (format) {
    case 'html':
      return (await import('./html.js')).readHtml(text, unit, verbatim)
    case 'csv':
      return (await import('./csv.js')).readCsv(unfenced(text))
    case 'json':
      return readJson(unfenced(text), unit)
    case 'text':
      return readText(text)
  }
}
