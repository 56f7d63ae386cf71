/** The providers, with the variables that their own SDKs read. */
import { WaggleError } from '../../domain/errors.js'
import type { Env } from '../secrets.js'

interface Provider {
  /** The first one that is set holds the key. */
  keyVariables: [string, ...string[]]
  /** Holds a bearer token, which may stand in for the key. */
  tokenVariable?: string
  /** The first one that is set replaces the vendor's address. `WAGGLE_BASE_URL` comes before all. */
  addressVariables: string[]
  /** Holds extra headers for this provider alone. */
  headersVariable?: string
  /** Its name in `@pydantic/genai-prices`, which has prices and windows. */
  pricesAs?: string
  /** Serves open models, often small ones, on the user's own machines. */
  isSelfHosted?: true
  /** Used when no model is named and this provider's key is set. */
  defaultModel?: string
}

const providers = {
  anthropic: {
    keyVariables: ['ANTHROPIC_API_KEY'],
    tokenVariable: 'ANTHROPIC_AUTH_TOKEN',
    addressVariables: ['ANTHROPIC_BASE_URL'],
    headersVariable: 'ANTHROPIC_CUSTOM_HEADERS',
    pricesAs: 'anthropic',
    defaultModel: 'claude-sonnet-5-5',
  },
  openai: {
    keyVariables: ['OPENAI_API_KEY'],
    addressVariables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    pricesAs: 'openai',
    defaultModel: 'gpt-5.5',
  },
  google: {
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
    addressVariables: ['GOOGLE_GEMINI_BASE_URL'],
    pricesAs: 'google',
    defaultModel: 'gemini-3.8-flash',
  },
  azure: {
    keyVariables: ['AZURE_OPENAI_API_KEY', 'AZURE_API_KEY'],
    tokenVariable: 'AZURE_OPENAI_AD_TOKEN',
    addressVariables: ['AZURE_OPENAI_ENDPOINT', 'AZURE_OPENAI_BASE_URL'],
    pricesAs: 'azure',
  },
  bedrock: {
    keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
    addressVariables: ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME'],
    pricesAs: 'aws',
  },
  vertex: {
    keyVariables: ['GOOGLE_VERTEX_API_KEY'],
    addressVariables: ['GOOGLE_VERTEX_BASE_URL'],
    pricesAs: 'google',
  },
  openrouter: {
    keyVariables: ['OPENROUTER_API_KEY'],
    addressVariables: ['OPENROUTER_BASE_URL'],
    pricesAs: 'openrouter',
  },
  ollama: { keyVariables: ['OLLAMA_API_KEY'], addressVariables: [], isSelfHosted: true },
  'openai-compatible': { keyVariables: ['WAGGLE_API_KEY'], addressVariables: [], isSelfHosted: true },
} satisfies Record<string, Provider>

export type ProviderName = keyof typeof providers
export const PROVIDERS: Record<ProviderName, Provider> = providers

/** A variable's value. A blank one is unset, and the CR of a Windows `.env` file is dropped. */
export const setting = (env: Env, name: string): string | undefined => env[name]?.trim() || undefined

/** The first of these variables that is set. */
export function firstSetting(env: Env, names: (string | undefined)[]) {
  for (const variable of names) {
    const value = variable && setting(env, variable)
    if (variable && value) return { variable, value }
  }
  return undefined
}

const isProvider = (name: string): name is ProviderName => Object.hasOwn(PROVIDERS, name)

/** What stands before the colon of `provider:model`. Unlike `parseModelName`, it takes a custom model's name too. */
export const prefixOf = (model: string): string => model.split(':')[0] ?? ''

export function providerOf(model: string): Provider | undefined {
  const name = prefixOf(model)
  return isProvider(name) ? PROVIDERS[name] : undefined
}

export function parseModelName(name: string): { provider: ProviderName; modelId: string } {
  const known = Object.keys(PROVIDERS).join(', ')
  const [, prefix, modelId] = /^([^\s:]+):\s*(\S.*)$/.exec(name.trim()) ?? []
  if (!prefix || !modelId) {
    throw new WaggleError(
      `${JSON.stringify(name)} is not a model name. Write provider:model, where the provider is one of ${known}.`,
    )
  }
  const provider = prefix.toLowerCase()
  if (!isProvider(provider)) throw new WaggleError(`Unknown provider "${prefix}". Use one of ${known}.`)
  return { provider, modelId }
}

export const setupError = (message: string): WaggleError => new WaggleError(message, { code: 'setup' })
