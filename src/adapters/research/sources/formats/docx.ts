import mammoth from 'mammoth'
import type { Content } from '../document.js'
import { damaged, openArchive } from './archive.js'
import { readHtml } from './html.js'

export async function readDocx(buffer: Buffer): Promise<Content> {
  openArchive(buffer, 'DOCX')
  const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: '' }))
  const { value } = await mammoth.convertToHtml({ buffer }, { convertImage }).catch(() => {
    throw damaged('DOCX')
  })
  return readHtml(value, 'paragraph')
}
