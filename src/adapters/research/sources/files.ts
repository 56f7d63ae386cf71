import { existsSync } from 'node:fs'
import { readdir, readFile, realpath, stat } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { Gap, SourceDocument } from '../../../domain/research/sources.js'
import { documentOf, gapOf, tooLarge, UnusableSource, type Content } from './document.js'
import { formatOfName, readContent, sizeLimit } from './formats/index.js'

/** Hidden files, packages, and the lock files of an open Word document. */
const IGNORED_NAME = /^(\.|~\$|node_modules$|__pycache__$|__MACOSX$)/
/** A web page's images, styles and scripts, which are skipped without a gap. */
const ASSET = /\.(png|jpe?g|gif|svg|webp|avif|ico|css|m?js|map|woff2?|ttf|otf|eot|inv)$/i

const UNSUPPORTED = new UnusableSource(
  'skipped',
  'Its type is not read. Save it as text, HTML, PDF, DOCX, PPTX, EPUB, XLSX, CSV or JSON.',
)
const IMAGE = /\.(png|jpe?g|tiff?|heic|bmp|webp)$/i
const NEEDS_OCR = new UnusableSource('skipped', 'It is an image. If it is a scan, run OCR on it.')
const OUTSIDE = new UnusableSource('skipped', 'It leads out of the roots. To allow that, use --allow-source.')
const NOT_A_FILE = new UnusableSource('skipped', 'It is not a regular file.')

/** Earlier research would be quoted as evidence for itself, and Sphinx keeps a second copy of every page. */
const isDerived = (folder: string): boolean =>
  ['session', 'brief'].every((name) => existsSync(join(folder, 'state', `${name}.json`))) ||
  (basename(folder) === '_sources' && existsSync(join(folder, '..', 'searchindex.js')))

/** The files to read, in a fixed order and each once. Whatever the user names is listed, hidden or not. */
export async function listLocalFiles(
  paths: string[],
  { skip, mayRead }: { skip: string[]; mayRead?: (path: string) => boolean },
): Promise<{ files: string[]; gaps: Gap[] }> {
  const outputs = skip.flatMap((folder) => [folder, join(folder, 'state'), join(folder, 'output')])
  const skipped = new Set(await Promise.all(outputs.map((path) => realpath(path).catch(() => path))))
  const seen = new Set<string>()
  const files: string[] = []
  const gaps: Gap[] = []

  async function visit(path: string, named: boolean): Promise<void> {
    try {
      if (mayRead?.(path) === false) throw OUTSIDE
      const real = await realpath(path)
      if (seen.has(real)) return
      const stats = await stat(real)
      if (stats.isDirectory()) {
        if (!named && (skipped.has(real) || isDerived(path))) return
        seen.add(real)
        const before = seen.size + gaps.length
        for (const name of (await readdir(path)).sort()) {
          if (!IGNORED_NAME.test(name) && !ASSET.test(name)) await visit(join(path, name), false)
        }
        const gaveNothing = seen.size + gaps.length === before
        if (named && gaveNothing) throw new UnusableSource('empty', 'The folder holds no documents.')
      } else {
        if (!stats.isFile()) throw NOT_A_FILE
        if (IMAGE.test(path)) throw NEEDS_OCR
        if (!named && !formatOfName(path)) throw UNSUPPORTED
        seen.add(real)
        files.push(path)
      }
    } catch (error) {
      gaps.push(gapOf('source', path, error))
    }
  }

  for (const path of paths) await visit(path, true)
  return { files, gaps }
}

/** A file of an unknown type is tried as text. */
export async function readLocalFile(
  path: string,
): Promise<(SourceDocument & Pick<Content, 'guessedEncoding' | 'structure' | 'unread'>) | Gap> {
  try {
    const format = formatOfName(path) ?? 'text'
    const stats = await stat(path)
    if (!stats.isFile()) throw NOT_A_FILE
    if (stats.size > sizeLimit(format)) throw tooLarge(sizeLimit(format))
    const content = await readContent(await readFile(path), format, { unit: 'line' })
    const document = documentOf(content, { kind: 'file', title: basename(path), location: path })
    const { guessedEncoding, structure, unread } = content
    return { ...document, guessedEncoding, structure, unread }
  } catch (error) {
    return gapOf('source', path, error)
  }
}
