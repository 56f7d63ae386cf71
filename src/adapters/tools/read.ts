import { z } from 'zod'
import { showLines } from '../../domain/agent/files/lines.js'
import { readText } from '../workspace/edit.js'
import { outputsFolder } from '../workspace/folders.js'
import { defineFileTool, path, scopeOf } from './file-tool.js'

export const readTool = defineFileTool({
  name: '__read__',
  description: 'Read a text file, or a range of its lines. Each line comes after its number and a tab.',
  parameters: z.object({
    path,
    startLine: z.int().min(1).optional().describe('The first line to show, counted from 1'),
    endLine: z.int().min(1).optional().describe('The last line to show'),
  }),
  readOnly: true,
  idempotent: true,
  summarize({ path, startLine, endLine }) {
    const [from, to] = [startLine, endLine].map((line) => (typeof line === 'number' ? line : undefined))
    const range = (from ?? to) === undefined ? '' : `:${from ?? 1}-${to ?? ''}`
    return typeof path === 'string' ? `read: ${path}${range}` : undefined
  },
  async run({ path, ...range }, context) {
    const { env, uid, redact } = context
    const text = await readText(path, { ...scopeOf(context), readable: outputsFolder(env, uid) })
    // Redact first: line numbers would split a secret of several lines, and it would not be found.
    return showLines(redact(text), range)
  },
})
