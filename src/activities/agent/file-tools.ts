import { editText, readText, writeText } from '../../adapters/workspace/edit.js'
import { outputsFolder } from '../../adapters/workspace/folders.js'
import { showLines } from '../../domain/agent/files/lines.js'
import { toolParameters, type FileTool } from '../../domain/agent/tools.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { messageOf } from '../../domain/errors.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Step } from '../step/context.js'

async function perform(name: FileTool, input: unknown, workspace: WorkspaceRef, step: Step): Promise<string> {
  const { env, uid } = step
  switch (name) {
    case '__read__': {
      const { path, ...range } = toolParameters[name].parse(input)
      const text = await readText(path, { workspace, env, readable: outputsFolder(env, uid) })
      // Numbering would break up a secret of several lines, which then would not be found.
      return showLines(step.redact(text), range)
    }
    case '__write__': {
      const { path, content } = toolParameters[name].parse(input)
      return writeText(path, content, { workspace, env })
    }
    case '__edit__': {
      const { path, ...edit } = toolParameters[name].parse(input)
      return editText(path, edit, { workspace, env })
    }
  }
}

export async function runFileTool(
  name: FileTool,
  input: Record<string, unknown>,
  workspace: WorkspaceRef,
  step: Step,
): Promise<ToolResult> {
  try {
    return { text: await perform(name, input, workspace, step), isError: false }
  } catch (error) {
    return { text: `${String(input.path)}: ${messageOf(error)}`, isError: true }
  }
}
