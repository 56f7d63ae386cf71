import mammoth from 'mammoth'
import { UnusableSource, type Content } from '../document.js'
import { readHtml } from './html.js'

export async function readDocx(buffer: Buffer): Promise<Content> {
  const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: '' }))
  const { value } = await mammoth.convertToHtml({ buffer }, { convertImage }).catch(() => {
    throw new UnusableSource(
      'failed',
      'It is damaged, has a password, or is not a DOCX file. Save it again as DOCX.',
    )
  })
  return readHtml(value, 'paragraph')
}
