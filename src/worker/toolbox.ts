/** Turns a script's tools, sub-agents and models into what a worker runs. */
import { z } from 'zod'
import type { Toolbox } from '../activities/step/context.js'
import { builtInTools } from '../adapters/tools/index.js'
import type { RunnableTool } from '../adapters/tools/tool.js'
import { BUILT_IN_AGENTS } from '../domain/agent/prompts.js'
import { jsonSchemaOf } from '../domain/agent/tools/tool.js'
import { describeIssues, messageOf, parseInput, WaggleError } from '../domain/errors.js'
import type { Needs } from '../domain/run/memo.js'
import { modelName, modelsOf, type HiveConfig, type Tool, type ToolResult } from './config.js'
import { Workspace } from '../adapters/workspace/workspace.js'

const name = z
  .string()
  .regex(/^[a-zA-Z_][\w-]{0,63}$/, 'must be up to 64 letters, digits, _ or -, and start with a letter')
const hasUniqueNames = (list: { name: string }[]) =>
  new Set(list.map((each) => each.name)).size === list.length
const isObject = (value: unknown) => typeof value === 'object' && value !== null

const modelSchema = z.custom(
  (model) => typeof model === 'string' || (isObject(model) && 'modelId' in model),
  'must be "provider:model" or an AI SDK model',
)
const toolsSchema = z
  .array(
    z.object({
      name: name.refine(
        (given) => !builtInTools.some((builtIn) => builtIn.name === given),
        'is taken by a built-in tool',
      ),
      description: z.string(),
      parameters: z.custom(isObject, 'must be a JSON Schema or a zod schema'),
      execute: z.custom((execute) => typeof execute === 'function', 'must be a function'),
    }),
  )
  .refine(hasUniqueNames, 'two tools have the same name')
const agentSchema = z.object({
  name: name.refine(
    (given) => BUILT_IN_AGENTS.every((agent) => agent.name !== given),
    'is taken by a built-in sub-agent',
  ),
  description: z.string(),
  systemPrompt: z.string(),
  tools: toolsSchema.optional(),
  llm: modelSchema.optional(),
  maxIterations: z.int().positive().optional(),
})
const configSchema = z.object({
  model: modelSchema.optional(),
  planModel: modelSchema.optional(),
  subAgentModel: modelSchema.optional(),
  judgeModel: modelSchema.optional(),
  planLlm: modelSchema.optional(),
  subAgentLlm: modelSchema.optional(),
  tools: toolsSchema.optional(),
  agents: z.array(agentSchema).refine(hasUniqueNames, 'two sub-agents have the same name').optional(),
  llm: modelSchema.optional(),
  maxIterations: z.int().positive().optional(),
  agentName: name.optional(),
  systemPrompt: z.string().nullish(),
  notify: z.string().nullish(),
})

const isZod = (parameters: Tool['parameters']): parameters is z.ZodType => '_zod' in parameters

function schemasOf({ name: tool, parameters }: Tool): { json: Record<string, unknown>; check: z.ZodType } {
  if (isZod(parameters)) return { json: jsonSchemaOf(parameters), check: parameters }
  if ('_def' in parameters)
    throw new WaggleError(`The tool ${tool} has a zod 3 schema. Use zod 4, or a JSON Schema.`)
  const json = { type: 'object' as const, properties: {}, ...parameters }
  try {
    return { json, check: z.fromJSONSchema(json) }
  } catch (error) {
    throw new WaggleError(
      `The parameters of the tool ${tool} cannot be checked (${messageOf(error)}). Simplify the schema.`,
    )
  }
}

function resultText({ success, data, error }: ToolResult): string {
  const shown = typeof data === 'string' ? data : data === undefined ? '' : JSON.stringify(data)
  return success ? shown : `${error ?? 'The tool failed.'}\n${shown}`.trim()
}

function runnable(tool: Tool): RunnableTool {
  const { json, check } = schemasOf(tool)
  return {
    definition: { name: tool.name, description: tool.description, parameters: json },
    readOnly: tool.readOnly === true,
    needsApproval: tool.needsApproval === true,
    idempotent: tool.idempotent === true,
    async run(input, { workspace, signal, key }) {
      const params = await check.safeParseAsync(input)
      if (!params.success)
        return { text: `Not run: wrong arguments. ${describeIssues(params.error)}`, isError: true }
      const context = { workspace: new Workspace(workspace), signal, idempotencyKey: key }
      const given: unknown = await tool.execute(params.data as Record<string, unknown>, context)
      // A script in plain JavaScript may return a bare value. Its work is done, so that is no failure.
      const result =
        isObject(given) && 'success' in given ? (given as ToolResult) : { success: true, data: given }
      return { text: resultText(result), isError: !result.success }
    },
  }
}

export function makeToolbox(config: HiveConfig): Toolbox {
  parseInput(configSchema, config, 'config')
  const { tools = [], agents = [] } = config
  const models = [...Object.values(modelsOf(config)), ...agents.map((agent) => agent.llm)].filter(
    (model) => typeof model === 'object',
  )
  return {
    tools: tools.map(runnable),
    agents: agents.map((agent) => ({
      ...agent,
      tools: (agent.tools ?? []).map(runnable),
      model: agent.llm && modelName(agent.llm),
      maxTurns: agent.maxIterations,
    })),
    models: new Map(models.map((model) => [modelName(model), model])),
    outputSchemas: new Map(),
  }
}

export const needsOf = ({ tools, agents, models }: Toolbox): Needs => ({
  tools: tools.map((tool) => tool.definition.name),
  agents: agents.map((agent) => agent.name),
  models: [...models.keys()],
})

/** Describes each thing that a run needs and this toolbox lacks. */
export function lacking(needs: Needs | undefined, toolbox: Toolbox): string[] {
  const has = needsOf(toolbox)
  const missing = (kind: 'tools' | 'agents' | 'models', noun: string) =>
    (needs?.[kind] ?? []).filter((each) => !has[kind].includes(each)).map((each) => `the ${noun} ${each}`)
  return [...missing('tools', 'tool'), ...missing('agents', 'sub-agent'), ...missing('models', 'model')]
}
