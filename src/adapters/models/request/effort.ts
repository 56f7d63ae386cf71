/** Maps an effort to each model family's reasoning setting. Source: the docs in @ai-sdk/anthropic and @ai-sdk/google. */
import type { Effort } from '../../../domain/agent/effort.js'

/** The nearest of the three levels that every reasoning model has. */
export const COMMON_LEVEL = {
  none: 'low',
  minimal: 'low',
  low: 'low',
  medium: 'medium',
  high: 'high',
  xhigh: 'high',
  max: 'high',
} as const satisfies Record<Effort, Effort>

/** For models that take a number of tokens. Gemini 2.5 Flash allows 24,576 at most. */
const BUDGETS: Record<Effort, number> = {
  none: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
}

/** Such as 4.5 for `claude-sonnet-4-5-20250929`, in any cloud's spelling. 0 for any other model. */
export function claudeVersion(modelId: string): number {
  const [, major = '0', minor = '0'] = /claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?/.exec(modelId) ?? []
  return Number(`${major}.${minor}`)
}

/** These models always think, and bind each thinking block to all of the request before it. */
export const bindsThinking = (modelId: string): boolean =>
  modelId.includes('fable')
    ? claudeVersion(modelId) >= 5.1
    : claudeVersion(modelId) >= 5.5 && !modelId.includes('haiku')

interface ClaudeReasoning {
  thinking?:
    | { type: 'disabled' }
    | { type: 'enabled'; budgetTokens: number }
    | { type: 'adaptive'; display?: 'summarized' }
  effort?: Exclude<Effort, 'none' | 'minimal'>
}

export function claudeReasoning(modelId: string, effort: Effort | undefined): ClaudeReasoning {
  const version = claudeVersion(modelId)
  const alwaysThinks = bindsThinking(modelId) || modelId.includes('fable')
  // From 4.7 on, thinking is sent as empty blocks unless a summary is asked for.
  const adaptive = { type: 'adaptive', ...(version >= 4.7 && { display: 'summarized' as const }) } as const
  if (effort === undefined) return alwaysThinks ? { thinking: adaptive } : {}
  if (effort === 'none' && !alwaysThinks) return { thinking: { type: 'disabled' } }
  if (version < 4.6) return { thinking: { type: 'enabled', budgetTokens: BUDGETS[effort] } }
  const isOwnLevel = effort === 'max' || (effort === 'xhigh' && version >= 4.7)
  return { thinking: adaptive, effort: isOwnLevel ? effort : COMMON_LEVEL[effort] }
}

export function geminiThinking(modelId: string, effort: Effort | undefined) {
  if (effort === undefined) return undefined
  const version = Number(/gemini-([\d.]+)/.exec(modelId)?.[1] ?? 3)
  const includeThoughts = effort !== 'none'
  if (version < 3) return { thinkingBudget: BUDGETS[effort], includeThoughts }
  const isTop = version >= 4 && (effort === 'xhigh' || effort === 'max')
  const isLeast = modelId.includes('flash') && (effort === 'none' || effort === 'minimal')
  return { thinkingLevel: isTop ? 'xhigh' : isLeast ? 'minimal' : COMMON_LEVEL[effort], includeThoughts }
}
