/** What an agent is: fixed when it starts, so that every request has the same prefix. */
import { z } from 'zod'
import { workspaceRefSchema, type WorkspaceRef } from '../run/input.js'
import { paragraphs } from '../text.js'
import { toolDefinitionSchema, type ToolDefinition } from './messages.js'
import { defineOutputTool, jsonObjectSchema, OUTPUT_GUIDANCE, type JsonObject } from './output.js'
import { BUILT_IN_AGENTS, DEFAULT_PROMPT, describeWorkspace, PLAN_MODE, planGuidance } from './prompts.js'
import { defineBuiltIn, type BuiltInTool } from './tools.js'

export const modeSchema = z.enum(['plan', 'execute'])
export type Mode = z.infer<typeof modeSchema>

export const agentSpecSchema = z.object({
  /** `read`: writes nothing. `plan`: writes only the plan. */
  access: z.enum(['read', 'plan', 'write']),
  workspace: workspaceRefSchema,
  system: z.string(),
  tools: z.array(toolDefinitionSchema),
  /** Tools that ask for approval of each call, whatever the run's settings. */
  needApproval: z.array(z.string()).optional(),
  /** Custom tools that change no file, and so need no checkpoint. */
  readOnly: z.array(z.string()).optional(),
  subAgents: z.array(z.string()),
  /** The sub-agent that this is, with the model that it was given. */
  subAgent: z.string().optional(),
  model: z.string().optional(),
  /** The JSON Schema of the object that the agent must end with. */
  output: jsonObjectSchema.optional(),
})
export type AgentSpec = z.infer<typeof agentSpecSchema>

export interface CustomTool {
  definition: ToolDefinition
  readOnly: boolean
  needsApproval: boolean
}

export interface CustomAgent<Tool extends CustomTool = CustomTool> {
  name: string
  description: string
  systemPrompt: string
  tools: Tool[]
  model?: string
  maxTurns?: number
}

export interface AgentOptions {
  workspace: WorkspaceRef
  mode?: Mode
  systemPrompt?: string
  disableAskUser?: boolean
  output?: JsonObject
}

const builtIns = (...names: (BuiltInTool | false)[]): ToolDefinition[] =>
  names.filter((name) => name !== false).map((name) => defineBuiltIn(name))

const usable = (tools: CustomTool[], writes: boolean): ToolDefinition[] =>
  tools.filter((tool) => writes || tool.readOnly).map((tool) => tool.definition)

const fileTools = (writes: boolean): ToolDefinition[] =>
  writes ? builtIns('__read__', '__write__', '__edit__') : []

function marksOf(tools: CustomTool[]): Pick<AgentSpec, 'needApproval' | 'readOnly'> {
  const marked = (mark: 'needsApproval' | 'readOnly') =>
    tools.filter((tool) => tool[mark]).map((tool) => tool.definition.name)
  return { needApproval: marked('needsApproval'), readOnly: marked('readOnly') }
}

export function mainAgentSpec(
  { workspace, mode, systemPrompt = DEFAULT_PROMPT, disableAskUser, output }: AgentOptions,
  custom: { tools: CustomTool[]; agents: CustomAgent[] },
  plan: string | undefined,
): AgentSpec {
  const writes = mode !== 'plan'
  const agents = [...BUILT_IN_AGENTS, ...(writes ? custom.agents : [])]
  const roster = agents.map(({ name, description }) => `\n- ${name}: ${description}`).join('')
  return {
    access: writes ? 'write' : 'plan',
    workspace,
    system: paragraphs(
      mode === 'plan' && PLAN_MODE,
      systemPrompt,
      describeWorkspace(workspace),
      mode === 'execute' && planGuidance(plan),
      output && OUTPUT_GUIDANCE,
    ),
    tools: [
      ...builtIns('__shell__', !disableAskUser && '__ask_user__'),
      defineBuiltIn('__sub_agent__', roster),
      ...fileTools(writes),
      ...builtIns(writes && 'TaskCreate', writes && 'TaskUpdate', 'TaskGet', 'TaskList'),
      ...usable(custom.tools, writes),
      ...(output ? [defineOutputTool(output)] : []),
    ],
    output,
    ...marksOf(custom.tools),
    subAgents: agents.map(({ name }) => name),
  }
}

/** Built-in sub-agents only read, in every mode. No sub-agent starts others. */
export function subAgentSpec(
  name: string,
  parent: AgentSpec,
  customAgents: CustomAgent[],
): AgentSpec | undefined {
  const { workspace } = parent
  const shared = { workspace, subAgent: name, subAgents: [] }
  const system = (prompt: string) => paragraphs(prompt, describeWorkspace(workspace))
  const builtIn = BUILT_IN_AGENTS.find((agent) => agent.name === name)
  if (builtIn)
    return { ...shared, access: 'read', system: system(builtIn.systemPrompt), tools: builtIns('__shell__') }

  const custom = customAgents.find((agent) => agent.name === name)
  const writes = parent.access === 'write'
  const mayAsk = parent.tools.some((tool) => tool.name === '__ask_user__')
  return (
    custom && {
      ...shared,
      access: writes ? 'write' : 'read',
      system: system(custom.systemPrompt),
      tools: [
        ...builtIns('__shell__', mayAsk && '__ask_user__'),
        ...fileTools(writes),
        ...usable(custom.tools, writes),
      ],
      ...marksOf(custom.tools),
      model: custom.model,
    }
  )
}
