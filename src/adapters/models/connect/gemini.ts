/** The Gemini API, at Google or on Vertex. */
import type { LanguageModelV3 } from '@ai-sdk/provider'
import { geminiThinking } from '../request/effort.js'
import type { FunctionTool } from '../request/options.js'
import { sdkSettings, type Connector, type Send, type Target } from './send.js'

type Fetch = Target['fetch']

/** A fetch that adds fields to each JSON body. */
function withFields(fetch: Fetch, fields: object): Fetch {
  return (url, init) => {
    const body = JSON.parse(init?.body as string) as object
    return fetch(url, { ...init, body: JSON.stringify({ ...body, ...fields }) })
  }
}

const declarationOf = ({ name, description, inputSchema }: FunctionTool) => ({
  name,
  description,
  parametersJsonSchema: { ...(inputSchema as object), $schema: undefined },
})

/**
 * The SDK rewrites tools' schemas in Gemini's OpenAPI subset, which refuses free-form objects, untyped
 * arrays and mixed enums. Gemini also takes plain JSON Schema, so we declare the tools ourselves.
 */
export function gemini({ modelId, fetch }: Target, modelWith: (fetch: Fetch) => LanguageModelV3): Send {
  return ({ tools = [], ...options }, { effort }) => {
    const functionDeclarations = tools.filter((tool) => tool.type === 'function').map(declarationOf)
    const model = modelWith(
      tools.length > 0 ? withFields(fetch, { tools: [{ functionDeclarations }] }) : fetch,
    )
    const providerOptions = { google: { thinkingConfig: geminiThinking(modelId, effort) } }
    return model.doStream({ ...options, providerOptions })
  }
}

export const google: Connector = async (target) => {
  const { createGoogleGenerativeAI } = await import('@ai-sdk/google')
  return gemini(target, (fetch) =>
    createGoogleGenerativeAI({ ...sdkSettings(target), fetch })(target.modelId),
  )
}
