/** An agent's spec: its prompt, tools and access. It is fixed at the start, so every request has the same prefix. */
import { z } from 'zod'
import { workspaceRefSchema, type WorkspaceRef } from '../run/input.js'
import { paragraphs } from '../text.js'
import { OUTSIDE_PROMPT } from './outside/prompts.js'
import { PLAN_IS_OPTIONAL } from './conversation.js'
import { factsSchema } from './facts.js'
import { ISOLATION_GUIDANCE } from './isolation.js'
import { toolDefinitionSchema, type ToolDefinition } from './messages.js'
import { jsonObjectSchema, OUTPUT_GUIDANCE, type JsonObject } from './output.js'
import {
  BUILT_IN_AGENTS,
  checkGuidance,
  DEFAULT_PROMPT,
  describeWorkspace,
  GENERAL_AGENT,
  PLAN_MODE,
  planGuidance,
} from './prompts.js'
import { askUserTool } from './tools/ask-user.js'
import { toolsOfferedTo, type Abilities, type BuiltInTool } from './tools/tool.js'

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
  /** For a sub-agent: its name, and its own model if it has one. */
  subAgent: z.string().optional(),
  model: z.string().optional(),
  /** It has the research tools, and leaves part of the budget for the report. */
  isResearchTask: z.boolean().optional(),
  /** Its queries may read the user's databases, which only the run's host has. */
  hasDatabases: z.boolean().optional(),
  /** The JSON Schema of the object that the agent must end with. */
  output: jsonObjectSchema.optional(),
  /** Set for an outside agent. It has its own tools, and gets `system` in its first message. */
  executor: z.object({ name: z.string(), isFromBrief: z.boolean().optional() }).optional(),
  /**
   * `stated` are the facts in its prompt, which a follow-up inherits. `surveyed` are what this run found in the
   * workspace at its start. An agent without them, such as a research task, is told of no changes.
   */
  facts: z.object({ stated: factsSchema, surveyed: factsSchema }).optional(),
})
export type AgentSpec = z.infer<typeof agentSpecSchema>

/** A spec before it is stored. Its prompt will be `system`, then the environment, then `guidance`. */
export type SpecDraft = AgentSpec & { guidance?: string }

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
  planOptional?: boolean
  isolated?: boolean
  systemPrompt?: string
  disableAskUser?: boolean
  output?: JsonObject
  checks?: string[]
}

/** The tools and sub-agents that a worker has. */
interface Available {
  builtIns: BuiltInTool[]
  tools: CustomTool[]
  agents: CustomAgent[]
}

/** The part of a spec that concerns tools. An agent that cannot write gets only the read-only custom ones. */
function toolFields(agent: Abilities, builtIns: BuiltInTool[], custom: CustomTool[]) {
  const namesWith = (flag: 'needsApproval' | 'readOnly') =>
    custom.filter((tool) => tool[flag]).map((tool) => tool.definition.name)
  const offered = custom.filter((tool) => agent.writes || tool.readOnly).map((tool) => tool.definition)
  return {
    tools: [...toolsOfferedTo(agent, builtIns), ...offered],
    needApproval: namesWith('needsApproval'),
    readOnly: namesWith('readOnly'),
  }
}

export function mainAgentSpec(
  {
    workspace,
    mode,
    planOptional,
    systemPrompt = DEFAULT_PROMPT,
    disableAskUser,
    output,
    checks,
    isolated,
  }: AgentOptions,
  { builtIns, tools, agents }: Available,
  plan: string | undefined,
): SpecDraft {
  const writes = mode !== 'plan'
  const general = agents.some(({ name }) => name === GENERAL_AGENT.name) ? [] : [GENERAL_AGENT]
  const subAgents = [...BUILT_IN_AGENTS, ...(writes ? [...agents, ...general] : [])]
  return {
    access: writes ? 'write' : 'plan',
    workspace,
    system: paragraphs(mode === 'plan' && PLAN_MODE, systemPrompt, describeWorkspace(workspace, writes)),
    guidance: paragraphs(
      planOptional && PLAN_IS_OPTIONAL,
      mode === 'execute' && planGuidance(plan),
      isolated && writes && ISOLATION_GUIDANCE,
      checks && checkGuidance(checks),
      output && OUTPUT_GUIDANCE,
    ),
    ...toolFields(
      { writes, scratch: workspace.scratch, asksUser: !disableAskUser, keepsTasks: true, subAgents, output },
      builtIns,
      tools,
    ),
    subAgents: subAgents.map(({ name }) => name),
    output,
  }
}

export function outsideAgentSpec(
  { workspace, mode, systemPrompt, checks, isolated }: AgentOptions,
  executor: AgentSpec['executor'],
  plan: string | undefined,
): SpecDraft {
  return {
    access: 'write',
    workspace,
    executor,
    system: paragraphs(OUTSIDE_PROMPT, systemPrompt, describeWorkspace(workspace, true)),
    guidance: paragraphs(
      mode === 'execute' && planGuidance(plan),
      isolated && ISOLATION_GUIDANCE,
      checks && checkGuidance(checks),
    ),
    tools: [],
    subAgents: [],
  }
}

/** `explore` and `plan` only read, in every mode. No sub-agent starts others. */
export function subAgentSpec(
  name: string,
  parent: AgentSpec,
  { builtIns, agents }: Omit<Available, 'tools'>,
): AgentSpec | undefined {
  const { workspace } = parent
  const shared = { workspace, subAgent: name, subAgents: [] }
  const system = (prompt: string, writes: boolean) => paragraphs(prompt, describeWorkspace(workspace, writes))
  const builtIn = BUILT_IN_AGENTS.find((agent) => agent.name === name)
  if (builtIn) {
    const tools = toolsOfferedTo({ writes: false }, builtIns)
    return { ...shared, access: 'read', system: system(builtIn.systemPrompt, false), tools }
  }

  const custom = agents.find((agent) => agent.name === name)
  const writes = parent.access === 'write'
  const asksUser = parent.tools.some((tool) => tool.name === askUserTool.name)
  if (!custom && writes && name === GENERAL_AGENT.name) {
    const inherited = parent.tools.filter((tool) => !builtIns.some((builtIn) => builtIn.name === tool.name))
    return {
      ...shared,
      access: 'write',
      system: system(GENERAL_AGENT.systemPrompt, true),
      tools: [...toolsOfferedTo({ writes, scratch: workspace.scratch, asksUser }, builtIns), ...inherited],
      needApproval: parent.needApproval,
      readOnly: parent.readOnly,
    }
  }
  return (
    custom && {
      ...shared,
      access: writes ? 'write' : 'read',
      system: system(custom.systemPrompt, writes),
      ...toolFields({ writes, scratch: workspace.scratch, asksUser }, builtIns, custom.tools),
      model: custom.model,
    }
  )
}
