import { z } from 'zod'
import { requireRoom } from '../fs/disk-space.js'
import { editText } from '../workspace/edit.js'
import { defineFileTool, path, scopeOf } from './file-tool.js'

export const editTool = defineFileTool({
  name: '__edit__',
  description:
    'Replace text in a file that you have read. All else stays as it is. Prefer this to sed and to __write__. ' +
    'oldText must match exactly one place, unless you set replaceAll, so give a few whole lines.',
  parameters: z.object({
    path,
    oldText: z.string().min(1).describe('Exactly as in the file, with its indentation and no line numbers'),
    newText: z.string().describe('What takes its place'),
    replaceAll: z.boolean().optional().describe('Replace every match'),
  }),
  readOnly: false,
  idempotent: false,
  recordsItsWrite: true,
  requireReady: ({ workspace }) => requireRoom(workspace.root),
  run: ({ path, ...edit }, context) => editText(path, edit, scopeOf(context)),
})
