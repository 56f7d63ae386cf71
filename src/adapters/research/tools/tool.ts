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
    needs: tool.needs,
    handle: (_, spec) => (tool.needsHost?.(spec) ? { kind: 'tool' } : { kind: 'tool', runsAnywhere: true }),
  }
}

/** Such as `search: honey`. */
export const summaryOf =
  (verb: string, field: string) =>
  (input: Record<string, unknown>): string | undefined =>
    typeof input[field] === 'string' ? `${verb}: ${input[field]}` : undefined
