import type { JsonObject } from '../../../domain/agent/output.js'
import type { AgentSpec } from '../../../domain/agent/spec.js'
import type { BuiltInTool } from '../../../domain/agent/tools/tool.js'
import type { ToolResult } from '../../../domain/agent/transcript.js'
import { defineTool, type RunnableTool } from '../../tools/tool.js'
import type { Investigation } from './investigation.js'

/** What a task has beyond text, which decides its tools. */
export interface TaskAbilities {
  searchesWeb: boolean
  hasTables: boolean
}

interface ResearchToolDeclaration<Input> extends Omit<BuiltInTool<Input>, 'handle' | 'isOfferedTo'> {
  needs?: keyof TaskAbilities
  /** Other tools need only the store, so a task outlives its run's host. */
  needsHost?(spec: AgentSpec): boolean
  run(input: Input, investigation: Investigation): Promise<ToolResult> | ToolResult
}

export const success = (text: string): ToolResult => ({ text, isError: false })
export const failure = (text: string): ToolResult => ({ text, isError: true })

/** Every request holds the schemas, so they leave out that a null is taken for a missing field, and the range of an integer. */
const compact = (schema: JsonObject): JsonObject =>
  JSON.parse(JSON.stringify(schema), (key, value: unknown) => {
    if (typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER) return undefined
    if (key === 'type' && Array.isArray(value)) return value[0] as unknown
    const { anyOf, ...rest } = Object(value) as { anyOf?: JsonObject[] }
    return anyOf?.[1]?.type === 'null' ? { ...rest, ...anyOf[0] } : value
  }) as JsonObject

/** The tools load their work lazily, since every command imports their names. */
export function defineResearchTool<Input>(
  tool: ResearchToolDeclaration<Input>,
): BuiltInTool & RunnableTool & { needs?: keyof TaskAbilities } {
  const defined = defineTool<Input>({
    ...tool,
    isOfferedTo: () => true,
    readOnly: true,
    idempotent: true,
    async run(input, context) {
      const { Investigation } = await import('./investigation.js')
      return Investigation.run(context, context.agent, (investigation) => tool.run(input, investigation))
    },
  })
  return {
    ...defined,
    definition: { ...defined.definition, parameters: compact(defined.definition.parameters) },
    needs: tool.needs,
    handle: (_, spec) => (tool.needsHost?.(spec) ? { kind: 'tool' } : { kind: 'tool', runsAnywhere: true }),
  }
}

/** Such as `search: honey`. */
export const summaryOf =
  (verb: string, field: string) =>
  (input: Record<string, unknown>): string | undefined =>
    typeof input[field] === 'string' ? `${verb}: ${input[field]}` : undefined
