import type { z } from 'zod'
import type { Logger } from '../adapters/log.js'
import type { CustomModel } from '../adapters/models/index.js'
import type { Env } from '../adapters/secrets.js'
import type { Settings } from '../domain/run/settings.js'
import type { Workspace } from '../adapters/workspace/workspace.js'

/** `provider:model`, or any language model of the AI SDK. */
export type Model = string | CustomModel

export interface ToolContext {
  workspace: Workspace
  /** Aborted when the run is paused or cancelled. */
  signal: AbortSignal
  /** The same for every attempt at this call, and for no other call. */
  idempotencyKey: string
}

export interface ToolResult {
  success: boolean
  data?: unknown
  error?: string
}

export interface Tool {
  name: string
  description: string
  /** A JSON Schema or a zod schema, of an object. */
  parameters: Record<string, unknown> | z.ZodType
  /** Offered in plan mode too. */
  readOnly?: boolean
  /** Run again when a crash leaves its outcome unknown. */
  idempotent?: boolean
  /** Each call waits for a person's approval. */
  needsApproval?: boolean
  execute(params: Record<string, unknown>, context: ToolContext): ToolResult | Promise<ToolResult>
}

export interface SubAgent {
  name: string
  description: string
  systemPrompt: string
  tools?: Tool[]
  llm?: Model
  maxIterations?: number
}

export interface HiveConfig extends Pick<
  Settings,
  | 'sandbox'
  | 'allowNetwork'
  | 'commandTimeout'
  | 'historyLimit'
  | 'hostTimeout'
  | 'maxCost'
  | 'maxTokens'
  | 'approveTools'
  | 'mcpConfig'
> {
  systemPrompt?: string
  tools?: Tool[]
  llm?: Model
  /** For planning and for sub-agents, where they should not use `llm`. */
  planLlm?: Model
  subAgentLlm?: Model
  agents?: SubAgent[]
  /** Model calls that one agent may make before the run parks. 50 unless set. */
  maxIterations?: number
  /** The size of the model's window. */
  maxContextTokens?: number
  disableAskUser?: boolean
  /** Starts the ids of this Hive's runs. */
  agentName?: string
  /** A shell command that is called when a run needs a person or ends. `WAGGLE_NOTIFY` unless set. */
  notify?: string
  /** Sends runs to the workers of this queue, and runs no step here. `WAGGLE_TASK_QUEUE` unless set. */
  taskQueue?: string
  /** Of those workers' hosts, the one for tools and files. */
  host?: string
  logger?: Logger
  /** Read in place of `process.env`. */
  env?: Env
}
