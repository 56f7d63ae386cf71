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

function reasoningConfig(modelId: string, { effort }: Reasoning) {
  if (claudeVersion(modelId) > 0) {
    const claude = claudeReasoning(modelId, effort)
    return { ...claude.thinking, maxReasoningEffort: claude.effort }
  }
  return effort && effort !== 'none'
    ? { type: 'enabled', maxReasoningEffort: COMMON_LEVEL[effort] }
    : undefined
}

export const bedrock: Connector = async ({ modelId, baseURL, key, headers, fetch, env }) => {
  const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock')
  const model = createAmazonBedrock({
    ...{ baseURL, headers, fetch, region: awsRegion(env) },
    // An empty key keeps the SDK from looking in process.env.
    apiKey: key ?? '',
    credentialProvider: () => awsCredentials(env),
  })(modelId)
  // Converse's own default is too small for a file.
  const maxOutputTokens = claudeVersion(modelId) >= 3.7 ? CLAUDE_MAX_OUTPUT_TOKENS : undefined
  return (options, reasoning) =>
    model.doStream({
      ...options,
      prompt: withCachePoints(modelId, options.prompt),
      maxOutputTokens,
      providerOptions: { bedrock: { reasoningConfig: reasoningConfig(modelId, reasoning) } },
    })
}
