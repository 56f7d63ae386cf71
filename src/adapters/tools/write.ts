import { z } from 'zod'
import { requireRoom } from '../fs/disk-space.js'
import { writeText } from '../workspace/edit.js'
import { defineFileTool, path, scopeOf } from './file-tool.js'

export const writeTool = defineFileTool({
  name: '__write__',
  description:
    'Create a text file, with its folders, or replace all of one. Read a file before you replace it. ' +
    'Give every line: a note such as "the rest is unchanged" keeps nothing. To change part of a file, use __edit__.',
  parameters: z.object({ path, content: z.string().describe('The whole text of the file') }),
  readOnly: false,
  idempotent: false,
  recordsItsWrite: true,
  requireReady: ({ workspace }) => requireRoom(workspace.root),
  run: ({ path, content }, context) => writeText(path, content, scopeOf(context)),
})
