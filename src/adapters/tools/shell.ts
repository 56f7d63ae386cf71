import { z } from 'zod'
import { requireShell, runCommand } from '../shell/run-command.js'
import { defineTool } from './tool.js'

export const shellTool = defineTool({
  name: '__shell__',
  description:
    'Run a bash command in the workspace and get its output. Each command starts in the root of the workspace.',
  parameters: z.object({ command: z.string().min(1).describe('The bash command') }),
  isOfferedTo: () => true,
  readOnly: false,
  idempotent: ({ access }) => access === 'read',
  summarize: ({ command }) => (typeof command === 'string' ? `shell: ${command}` : undefined),
  requireReady: (context) => requireShell(context, context),
  run: ({ command }, context) =>
    runCommand(command, { ...context, owner: `${context.uid}/${context.agent}` }, context),
})
