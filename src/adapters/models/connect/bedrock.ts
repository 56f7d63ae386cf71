/** Amazon Bedrock's Converse API. */
import { awsRegion } from '../addresses.js'
import { awsCredentials } from '../credentials.js'
import { claudeReasoning, claudeVersion, COMMON_LEVEL } from '../request/effort.js'
import type { CallOptions } from '../request/options.js'
import { CLAUDE_MAX_OUTPUT_TOKENS, withCacheMarkers } from './claude.js'
import type { Connector, Reasoning } from './send.js'

const CACHE_POINT = { bedrock: { cachePoint: { type: 'default' } } }

/** A model that has no cache refuses a cache point. */
function withCachePoints(modelId: string, prompt: CallOptions['prompt']): CallOptions['prompt'] {
  if (claudeVersion(modelId) >= 3.7) return withCacheMarkers(prompt, CACHE_POINT)
  if (!modelId.includes('amazon.nova')) return prompt
  return prompt.map((message) =>
    message.role === 'system' ? { ...message, providerOptions: CACHE_POINT } : message,
  )
}

/** The output limit and the reasoning setting. Converse's own default limit is too small for a file. */
function settingsFor(modelId: string, { effort }: Reasoning) {
  const version = claudeVersion(modelId)
  if (version === 0) {
    const reasoningConfig =
      effort && effort !== 'none' ? { type: 'enabled', maxReasoningEffort: COMMON_LEVEL[effort] } : undefined
    return { providerOptions: { bedrock: { reasoningConfig } } }
  }
  const { thinking, effort: maxReasoningEffort } = claudeReasoning(modelId, effort)
  // The SDK adds a budget to the limit, and leaves `disabled` out.
  const budget = thinking?.type === 'enabled' ? thinking.budgetTokens : 0
  const bedrock =
    thinking?.type === 'disabled'
      ? { additionalModelRequestFields: { thinking } }
      : { reasoningConfig: { ...thinking, maxReasoningEffort } }
  return {
    maxOutputTokens: version >= 3.7 ? CLAUDE_MAX_OUTPUT_TOKENS - budget : undefined,
    providerOptions: { bedrock },
  }
}

export const bedrock: Connector = async ({ modelId, baseURL, key, headers, fetch, env }) => {
  const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock')
  const model = createAmazonBedrock({
    ...{ baseURL, headers, fetch, region: awsRegion(env) },
    // An empty key keeps the SDK from looking in process.env.
    apiKey: key ?? '',
    credentialProvider: () => awsCredentials(env),
  })(modelId)
  return (options, reasoning) =>
    model.doStream({
      ...options,
      prompt: withCachePoints(modelId, options.prompt),
      ...settingsFor(modelId, reasoning),
    })
}
