/** OpenAI's Responses API, at OpenAI or on Azure. */
import type { LanguageModelV3 } from '@ai-sdk/provider'
import { sdkSettings, type Connector, type Send } from './send.js'

function responses(model: LanguageModelV3): Send {
  return (options, { effort, isHidden }) =>
    model.doStream({
      ...options,
      // Strict mode, the default of the Responses API, makes optional fields required.
      tools: options.tools?.map((tool) => ({ ...tool, strict: false })),
      providerOptions: {
        openai: {
          strictJsonSchema: false,
          // With nothing stored, the SDK asks for encrypted reasoning and passes it back.
          store: false,
          // The SDK tells a reasoning model by its name, and a deployment can have any name.
          ...(effort && { forceReasoning: true, reasoningEffort: effort }),
          ...(effort && { reasoningSummary: isHidden || effort === 'none' ? null : 'auto' }),
        },
      },
    })
}

export const openaiResponses: Connector = async (target) => {
  const { createOpenAI } = await import('@ai-sdk/openai')
  return responses(createOpenAI(sdkSettings(target)).responses(target.modelId))
}

export const azureResponses: Connector = async (target) => {
  const { createAzure } = await import('@ai-sdk/azure')
  const { apiKey, ...settings } = sdkSettings(target)
  const credentials = target.isToken ? { tokenProvider: () => Promise.resolve(apiKey) } : { apiKey }
  return responses(createAzure({ ...settings, ...credentials }).responses(target.modelId))
}
