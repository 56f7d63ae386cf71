import type { Env } from '../secrets.js'
import { idleSeconds } from './choose.js'
import type { CallOptions, FunctionTool } from './prompt.js'
import { type Endpoint, setting } from './providers.js'
import type { ReplyEvent } from './reply.js'

/** Sends one request, and returns the events of its reply. */
export type Send = (options: CallOptions) => PromiseLike<{ stream: AsyncIterable<ReplyEvent> | ReplyEvent[] }>

type Fetch = typeof globalThis.fetch

interface SdkSettings {
  baseURL: string
  apiKey: string
  fetch: Fetch
}

const BUILT_IN_FETCH_TIMEOUT_SECONDS = 300

// Anthropic requires a limit, and the SDK's default of the model's maximum crowds the context window.
const ANTHROPIC_MAX_OUTPUT_TOKENS = 32_000

/** Loads only this provider's SDK, and applies its quirks. */
export async function connect({ provider, modelId, baseURL, key }: Endpoint, env: Env): Promise<Send> {
  const fetch =
    idleSeconds(env) > BUILT_IN_FETCH_TIMEOUT_SECONDS ? await fetchWithoutTimeouts() : globalThis.fetch
  // Given no key, these SDKs would take one from process.env.
  const settings = { baseURL, apiKey: key ?? 'none', fetch }
  switch (provider) {
    case 'anthropic':
      return anthropic(modelId, settings)
    case 'google':
      return google(modelId, settings)
    case 'openai':
      return openai(modelId, settings, setting(env, 'WAGGLE_BASE_URL') ? 'chat' : 'responses')
    case 'ollama':
    case 'openai-compatible':
      return compatible(modelId, { ...settings, apiKey: key })
  }
}

async function anthropic(modelId: string, settings: SdkSettings): Promise<Send> {
  const { createAnthropic } = await import('@ai-sdk/anthropic')
  const model = createAnthropic(settings)(modelId)
  const cached = { anthropic: { cacheControl: { type: 'ephemeral' } } }
  return (options) => {
    // A cache marker looks at most 20 blocks back, and a turn with many calls adds more. So mark the end of the last request too.
    const lastSent = options.prompt.findLastIndex(({ role }) => role === 'assistant') - 1
    return model.doStream({
      ...options,
      prompt: options.prompt.map((message, index, all) =>
        message.role === 'system' || index === lastSent || index === all.length - 1
          ? { ...message, providerOptions: cached }
          : message,
      ),
      maxOutputTokens: options.maxOutputTokens ?? ANTHROPIC_MAX_OUTPUT_TOKENS,
      providerOptions: { anthropic: { structuredOutputMode: 'outputFormat' } },
    })
  }
}

async function openai(modelId: string, settings: SdkSettings, api: 'chat' | 'responses'): Promise<Send> {
  const { createOpenAI } = await import('@ai-sdk/openai')
  const model = createOpenAI(settings)[api](modelId)
  // With nothing stored, the SDK asks for encrypted reasoning and passes it back.
  const stateless = api === 'responses' ? { store: false } : {}
  return (options) =>
    model.doStream({
      ...options,
      // Strict mode, the default of the Responses API, makes optional fields required.
      tools: options.tools?.map((tool) => ({ ...tool, strict: false })),
      providerOptions: { openai: { strictJsonSchema: false, ...stateless } },
    })
}

/**
 * The SDK rewrites tools' schemas in Gemini's OpenAPI subset, which refuses free-form objects, untyped
 * arrays and mixed enums. Gemini also takes plain JSON Schema, so we declare the tools ourselves.
 */
async function google(modelId: string, settings: SdkSettings): Promise<Send> {
  const { createGoogleGenerativeAI } = await import('@ai-sdk/google')
  return ({ tools = [], ...options }) => {
    const functionDeclarations = tools.filter((tool) => tool.type === 'function').map(geminiDeclaration)
    const fetch =
      tools.length > 0 ? withFields(settings.fetch, { tools: [{ functionDeclarations }] }) : settings.fetch
    return createGoogleGenerativeAI({ ...settings, fetch })(modelId).doStream(options)
  }
}

const geminiDeclaration = ({ name, description, inputSchema }: FunctionTool) => ({
  name,
  description,
  parametersJsonSchema: { ...(inputSchema as object), $schema: undefined },
})

async function compatible(
  modelId: string,
  settings: Omit<SdkSettings, 'apiKey'> & { apiKey?: string },
): Promise<Send> {
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible')
  const model = createOpenAICompatible({
    ...settings,
    // The SDK stores thought signatures under this name, and sends back only those under "google".
    // Gemini behind a gateway needs them, and no other model makes any.
    name: 'google',
    includeUsage: true,
    supportsStructuredOutputs: true,
  })(modelId)
  return (options) => model.doStream({ ...options, providerOptions: { google: { strictJsonSchema: false } } })
}

/** A fetch that adds fields to each JSON body. */
function withFields(fetch: Fetch, fields: object): Fetch {
  return (url, init) => {
    const body = JSON.parse(init?.body as string) as object
    return fetch(url, { ...init, body: JSON.stringify({ ...body, ...fields }) })
  }
}

let cachedFetch: Promise<Fetch> | undefined

/** A fetch with no timeouts of its own, for a slow model that is allowed a long silence. */
function fetchWithoutTimeouts(): Promise<Fetch> {
  return (cachedFetch ??= import('undici').then(({ Agent, fetch }) => {
    const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 })
    return (url, init) => fetch(url as string, { ...(init as object), dispatcher })
  }))
}
