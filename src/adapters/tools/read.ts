import { z } from 'zod'
import { rangeOf, showLines } from '../../domain/agent/files/lines.js'
import { openText } from '../workspace/edit.js'
import { outputsFolder } from '../workspace/folders.js'
import { defineFileTool, path, scopeOf } from './file-tool.js'
import { readImage } from './read-image.js'

const lines = z.object({
  startLine: z.int().min(1).optional().describe('The first line to show, counted from 1'),
  endLine: z.int().min(1).optional().describe('The last line to show'),
  offset: z.int().min(0).optional().describe('The same as startLine'),
  limit: z.int().min(1).optional().describe('How many lines to show'),
})

export const readTool = defineFileTool({
  name: '__read__',
  description:
    'Read a text file, or a range of its lines. Each line comes after its number and a tab. ' +
    'It also shows you a PNG, JPEG, GIF or WebP image, such as a screenshot. ' +
    'Read several files in one reply. In a large file, find the place with rg or grep first.',
  parameters: z
    .object({ path, ...lines.shape })
    .refine(({ startLine, offset }) => !startLine || !offset || startLine === offset, {
      path: ['offset'],
      error: 'differs from startLine; give only one of them',
    }),
  readOnly: true,
  idempotent: true,
  summarize(input) {
    const { startLine, endLine } = rangeOf(lines.safeParse(input).data ?? {})
    const range = (startLine ?? endLine) === undefined ? '' : `:${startLine ?? 1}-${endLine ?? ''}`
    return typeof input.path === 'string' ? `read: ${input.path}${range}` : undefined
  },
  async run({ path, ...given }, context) {
    const image = await readImage(path, context)
    if (image) return image
    const { env, uid, redact } = context
    const scope = scopeOf(context)
    const { file, text } = await openText(path, { ...scope, readable: outputsFolder(env, uid) })
    // Redact first: line numbers would split a secret of several lines, and it would not be found.
    const { page, ...shown } = showLines(redact(text), rangeOf(given))
    await scope.seen?.noteRead(file, text, shown)
    return page
  },
})
