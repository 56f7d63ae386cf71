import { DomUtils } from 'htmlparser2'
import { UnusableSource, type Content } from '../document.js'
import { damaged, elementsNamed, openArchive, referredPath } from './archive.js'
import { readHtml } from './html.js'

const ENCRYPTION = 'META-INF/encryption.xml'

/** The chapters in reading order, as one page. */
export async function readEpub(bytes: Buffer): Promise<Content> {
  const archive = openArchive(bytes, 'EPUB')
  const [root] = elementsNamed('rootfile', await archive.xml('META-INF/container.xml'))
  const path = root?.attribs['full-path']
  if (path === undefined) throw damaged('EPUB')
  if (archive.has(ENCRYPTION) && /URI="[^"]*\.x?html?"/i.test(await archive.text(ENCRYPTION)))
    throw new UnusableSource('failed', 'Its text is encrypted. Give a copy with no DRM.')

  const book = await archive.xml(path)
  const files = new Map(elementsNamed('item', book).map(({ attribs }) => [attribs.id, attribs.href]))
  const chapters: string[] = []
  for (const { attribs } of elementsNamed('itemref', book)) {
    const xhtml = await archive.text(referredPath(path, files.get(attribs.idref) ?? ''))
    // In HTML, `<title/>` would stay open. A `<main>` in one chapter would hide the others.
    const html = xhtml
      .replace(/<(?!br\b)([\w:]+)([^<>]*)\/>/g, '<$1$2></$1>')
      .replace(/(<\/?)main\b|\srole="main"/g, (_, tag?: string) => (tag ? `${tag}div` : ''))
    chapters.push(`<div>${html}</div>`)
  }
  const [title] = elementsNamed('title', book)
  return { ...readHtml(chapters.join('\n'), 'paragraph'), title: title && DomUtils.textContent(title) }
}
