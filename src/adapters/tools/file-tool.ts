/** What the file tools share. */
import { z } from 'zod'
import { shortName } from '../../domain/agent/tools/tool.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { messageOf } from '../../domain/errors.js'
import type { PathScope } from '../workspace/allowed-paths.js'
import { seenFiles } from '../workspace/seen-files.js'
import { defineTool, type ToolContext, type ToolDeclaration } from './tool.js'

export const path = z.string().min(1).max(4096).describe("From the workspace's root")

/** The paths that a call may use. */
export const scopeOf = (context: ToolContext): PathScope => ({
  workspace: context.workspace,
  env: context.env,
  isSandboxed: context.access === 'write' && context.settings.sandbox !== 'off',
  seen: seenFiles(context),
  recordWrite: context.recordWrite,
})

type FileToolDeclaration<Input> = Omit<ToolDeclaration<Input>, 'isOfferedTo' | 'run'> & {
  /** Returns the result, or only its text. An error reaches the model prefixed with the file's path. */
  run(input: Input, context: ToolContext): Promise<string | ToolResult>
}

export const defineFileTool = <Input extends { path: string }>(tool: FileToolDeclaration<Input>) =>
  defineTool<Input>({
    isOfferedTo: ({ writes }) => writes,
    summarize: ({ path }) => (typeof path === 'string' ? `${shortName(tool.name)}: ${path}` : undefined),
    ...tool,
    run: (input, context) =>
      tool.run(input, context).then(
        (result) => (typeof result === 'string' ? { text: result, isError: false } : result),
        (error: unknown) => ({ text: `${input.path}: ${messageOf(error)}`, isError: true }),
      ),
  })
