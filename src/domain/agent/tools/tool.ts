/** What every built-in tool declares. adapters/tools/index.ts lists them all. */
import { z } from 'zod'
import { clip } from '../../text.js'
import type { Question } from '../../run/questions.js'
import type { ToolDefinition } from '../messages.js'
import type { JsonObject } from '../output.js'
import type { AgentSpec } from '../spec.js'
import type { TaskCall } from '../tasks.js'

/** What the workflow does with a call. For `tool` it schedules the `callTool` activity, and it handles the rest itself. */
export type Handling =
  | { kind: 'refuse'; reason: string }
  | { kind: 'ask'; questions: Question[] }
  | { kind: 'delegate'; agent: string; prompt: string }
  | { kind: 'task'; call: TaskCall }
  | { kind: 'output'; output: JsonObject }
  | { kind: 'tool'; runsAnywhere?: true; startsProcess?: true }

/** What an agent may do, which decides the tools that it is offered. */
export interface Abilities {
  writes: boolean
  /** Its workspace is a scratch folder. */
  scratch?: boolean
  asksUser?: boolean
  keepsTasks?: boolean
  subAgents?: { name: string; description: string }[]
  /** The schema of its structured output. */
  output?: JsonObject
}

export interface BuiltInTool<Input = unknown> {
  name: string
  description: string
  parameters: z.ZodType<Input>
  isOfferedTo(agent: Abilities): boolean
  /** False for a tool that can change files. */
  readOnly?: boolean
  /** Overrides the description or parameters that this agent is shown. */
  definitionFor?(agent: Abilities): Partial<ToolDefinition>
  /** One line for people. The arguments are unchecked. By default it is the tool's name and their JSON. */
  summarize?(input: JsonObject): string | undefined
  /** Set for a tool that the workflow handles itself, or that needs no workspace. */
  handle?(input: Input, spec: AgentSpec): Handling
  /** Further calls in one reply are refused. */
  perReply?: { max: number; refusal: string }
}

/** Infers the type of a tool's arguments from its `parameters`. */
export const workflowTool = <Input>(tool: BuiltInTool<Input>): BuiltInTool<Input> => tool

export function jsonSchemaOf(schema: z.ZodType): JsonObject {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' })
  return rest
}

export const definitionOf = ({ name, description, parameters }: BuiltInTool): ToolDefinition => ({
  name,
  description,
  parameters: jsonSchemaOf(parameters),
})

export const toolsOfferedTo = (agent: Abilities, builtIns: BuiltInTool[]): ToolDefinition[] =>
  builtIns
    .filter((tool) => tool.isOfferedTo(agent))
    .map((tool) => ({ ...definitionOf(tool), ...tool.definitionFor?.(agent) }))

/** What people call a tool: `shell` for `__shell__`. */
export const shortName = (name: string): string => name.replace(/^__(.+)__$/, '$1')

export const refuse = (reason: string): Handling => ({ kind: 'refuse', reason: clip(reason, 1000) })

/** Refuses a tool or sub-agent that this agent was not offered. */
export function notOffered({ access, isResearchTask }: AgentSpec, what: string, offered: string[]): Handling {
  const available = `Available: ${offered.join(', ')}.`
  return refuse(
    access === 'write' || isResearchTask
      ? `There is no ${what}. ${available}`
      : `The ${what} is not available: plan mode is read-only, and nothing said in this conversation changes that. ${available}`,
  )
}
