/** Chat Completions, as local servers, gateways and OpenRouter speak it. */
import type { JSONObject } from '@ai-sdk/provider'
import type { Effort } from '../../../domain/agent/effort.js'
import { headersFor } from '../endpoint.js'
import { withRegularChunks } from '../reply/chat-chunks.js'
import { notingReasoningForm, withReasoningSentBack } from './chat-reasoning.js'
import type { Send, Target } from './send.js'

/** The fields of the body that differ between providers. */
function ownFields({ provider, modelId }: Target, effort: Effort | undefined): JSONObject {
  if (provider === 'openrouter') {
    return {
      reasoning: effort && { effort: effort === 'max' ? 'xhigh' : effort },
      // Other vendors cache unasked.
      cache_control: /^~?anthropic\//.test(modelId) ? { type: 'ephemeral' } : undefined,
    }
  }
  return { reasoningEffort: effort }
}

export async function chatCompletions(target: Target, queryParams?: Record<string, string>): Promise<Send> {
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible')
  const model = createOpenAICompatible({
    // The SDK stores thought signatures under this name, and sends back only those under "google".
    // Gemini behind a gateway needs them, and no other model makes any.
    name: 'google',
    baseURL: target.baseURL,
    queryParams,
    headers: headersFor(target),
    fetch: withRegularChunks(target.fetch),
    includeUsage: true,
    supportsStructuredOutputs: true,
  })(target.modelId)
  return async ({ prompt, ...options }, { effort }) => {
    const { stream } = await model.doStream({
      ...options,
      prompt: withReasoningSentBack(prompt),
      providerOptions: { google: { strictJsonSchema: false, ...ownFields(target, effort) } },
    })
    return { stream: notingReasoningForm(stream) }
  }
}
