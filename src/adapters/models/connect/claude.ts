/** Anthropic's Messages API, at Anthropic or on Vertex. */
import type { LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider'
import { bindsThinking, claudeReasoning } from '../request/effort.js'
import type { CallOptions } from '../request/options.js'
import { sdkSettings, type Connector, type Send } from './send.js'

// Anthropic requires a limit, and the SDK's default of the model's maximum crowds the context window.
export const CLAUDE_MAX_OUTPUT_TOKENS = 32_000

/**
 * Marks the system prompt and the last message. A marker looks at most 20 blocks back, and a turn with many
 * calls adds more, so the end of the last request is marked too.
 */
export function withCacheMarkers(prompt: CallOptions['prompt'], marker: SharedV3ProviderOptions) {
  const lastSent = prompt.findLastIndex(({ role }) => role === 'assistant') - 1
  return prompt.map((message, index) =>
    message.role === 'system' || index === lastSent || index === prompt.length - 1
      ? { ...message, providerOptions: marker }
      : message,
  )
}

// A compaction or a change of mode changes the prefix. The API then drops the older thinking, and does not refuse.
const DROP_UNBOUND = { blockBinding: { prefixMismatchBehavior: 'drop_block' } }

export function claude(model: LanguageModelV3, structuredOutputMode: 'outputFormat' | 'auto'): Send {
  return (options, reasoning) => {
    const { thinking, effort } = claudeReasoning(model.modelId, reasoning.effort)
    return model.doStream({
      ...options,
      prompt: withCacheMarkers(options.prompt, { anthropic: { cacheControl: { type: 'ephemeral' } } }),
      maxOutputTokens: CLAUDE_MAX_OUTPUT_TOKENS,
      providerOptions: {
        anthropic: {
          structuredOutputMode,
          effort,
          thinking: bindsThinking(model.modelId) ? { ...thinking, ...DROP_UNBOUND } : thinking,
        },
      },
    })
  }
}

export const anthropic: Connector = async (target) => {
  const { createAnthropic } = await import('@ai-sdk/anthropic')
  const { apiKey, ...settings } = sdkSettings(target)
  const provider = createAnthropic({ ...settings, ...(target.isToken ? { authToken: apiKey } : { apiKey }) })
  return claude(provider(target.modelId), 'outputFormat')
}
