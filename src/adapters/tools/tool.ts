/** Tools that a worker runs, in the `callTool` activity. */
import type { CustomTool } from '../../domain/agent/spec.js'
import { definitionOf, type BuiltInTool } from '../../domain/agent/tools/tool.js'
import type { JsonObject } from '../../domain/agent/output.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import type { Lifetime } from '../shell/background/lifetime.js'
import type { CommandContext, CommandTarget } from '../shell/run-command.js'
import type { Store } from '../store/store.js'
import type { RecordWrite } from '../workspace/allowed-paths.js'

export interface ToolContext extends CommandContext, CommandTarget {
  /** The path of the agent that makes the call. */
  agent: string
  /** Identifies the call, and stays the same when its activity is retried. */
  key: string
  store: Store
  redact: (text: string) => string
  /** Set on a shared queue. */
  membership?: { host: string }
  lifetime: () => Lifetime
  recordWrite?: RecordWrite
}

/** A built-in tool, a tool from the user's script, or an MCP server's tool. */
export interface RunnableTool<Input = JsonObject> extends CustomTool {
  /** Whether a call that a crash interrupted may run again. */
  idempotent: boolean | ((context: ToolContext) => boolean)
  /** Set if it changes at most one file, and does so through `recordWrite`. Its checkpoint then needs no snapshots. */
  recordsItsWrite?: true
  /** Runs before the call counts as started. An error here parks the run, and the call is made at `resume`. */
  requireReady?(context: ToolContext): Promise<void>
  /** An error here becomes the call's result. */
  run(input: Input, context: ToolContext): Promise<ToolResult>
}

export type ToolDeclaration<Input> = BuiltInTool<Input> &
  Omit<RunnableTool<Input>, 'definition' | 'needsApproval'>

/** Makes a built-in tool whose `run` gets parsed arguments. */
export const defineTool = <Input>(tool: ToolDeclaration<Input>): BuiltInTool & RunnableTool => ({
  ...tool,
  definition: definitionOf(tool),
  needsApproval: false,
  run: (input, context) => tool.run(tool.parameters.parse(input), context),
})
