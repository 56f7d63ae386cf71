/** AGENTS.md in subfolders. A call finds them, since it runs where the workspace is, and the next request tells them. */
import { instructionsAbove } from '../../adapters/workspace/agents-md.js'
import { inWorkspace, pathsOfCommand } from '../../adapters/workspace/named-paths.js'
import { MAX_FOLDER_INSTRUCTIONS } from '../../domain/agent/instructions.js'
import type { ToolCall } from '../../domain/agent/messages.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import type { Step } from '../step/context.js'
import { filesChangedBy } from './checkpoint.js'

interface FinishedCall {
  path: string
  head: string
  index: number
  spec: AgentSpec
  /** Of a built-in tool, where `path` is a file and `command` a shell command. */
  input: ToolCall['input']
}

async function pathsOf(call: FinishedCall, step: Step): Promise<string[]> {
  const { path, command } = call.input
  const scope = { workspace: call.spec.workspace, env: step.env }
  if (typeof path === 'string') return [inWorkspace([path], scope) ?? []].flat()
  if (typeof command !== 'string') return []
  const named = pathsOfCommand(command, scope).map((each) => each.path)
  return call.spec.access === 'write' ? [...named, ...(await filesChangedBy(call, step))] : named
}

/** Stores the instructions for the folders that a call worked in, with those of the same reply's earlier calls. */
export async function noteInstructions(call: FinishedCall, step: Step): Promise<void> {
  const { path, head, spec } = call
  if (!spec.facts) return
  const found = await instructionsAbove(await pathsOf(call, step), {
    workspace: spec.workspace,
    env: step.env,
  })
  if (found.length === 0) return
  const entry = step.data.instructions(path)
  const stored = await entry.read()
  const earlier = stored?.head === head ? stored.files : []
  const files = [
    ...earlier.filter(({ name }) => !found.some((file) => file.name === name)),
    ...found.map(({ name, text }) => ({ name, text: step.redact(text) })),
  ]
  await entry.write({ head, files: files.slice(0, MAX_FOLDER_INSTRUCTIONS.files) })
}
