import { WaggleError } from '../../domain/errors.js'
import type { Env } from '../secrets.js'

interface Provider {
  /** The first one that is set holds the key. */
  keyVariables: [string, ...string[]]
  /** Added to an address that has no path. */
  apiPath: string
  /** Set for a vendor's hosted service, which needs a key. */
  hosted?: { origin: string; defaultModel: string }
}

const providers = {
  anthropic: {
    keyVariables: ['ANTHROPIC_API_KEY'],
    apiPath: '/v1',
    hosted: { origin: 'https://api.anthropic.com', defaultModel: 'claude-sonnet-5-5' },
  },
  openai: {
    keyVariables: ['OPENAI_API_KEY'],
    apiPath: '/v1',
    hosted: { origin: 'https://api.openai.com', defaultModel: 'gpt-5.5' },
  },
  google: {
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
    apiPath: '/v1beta',
    hosted: { origin: 'https://generativelanguage.googleapis.com', defaultModel: 'gemini-3.8-flash' },
  },
  ollama: { keyVariables: ['OLLAMA_API_KEY'], apiPath: '/v1' },
  'openai-compatible': { keyVariables: ['WAGGLE_API_KEY'], apiPath: '' },
} satisfies Record<string, Provider>

export type ProviderName = keyof typeof providers
export const PROVIDERS: Record<ProviderName, Provider> = providers

/** Where a model is served, and the key to send there. */
export interface Endpoint {
  provider: ProviderName
  modelId: string
  baseURL: string
  key: string | undefined
  keyVariable: string
}

/** A variable's value. A blank one is unset, and the CR of a Windows `.env` file is dropped. */
export const setting = (env: Env, name: string): string | undefined => env[name]?.trim() || undefined

const isProvider = (name: string): name is ProviderName => Object.hasOwn(PROVIDERS, name)

export function parseModelName(name: string): Pick<Endpoint, 'provider' | 'modelId'> {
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

export function endpointOf(name: string, env: Env): Endpoint {
  const { provider, modelId } = parseModelName(name)
  const { keyVariables, hosted, apiPath } = PROVIDERS[provider]
  const keyVariable = keyVariables.find((variable) => setting(env, variable)) ?? keyVariables[0]
  const key = setting(env, keyVariable)
  if (hosted && !key && !setting(env, 'WAGGLE_BASE_URL')) {
    throw new WaggleError(
      `${provider}:${modelId} needs a key. Set ${keyVariable}, or choose another model.`,
      { code: 'setup' },
    )
  }
  if (key && /[^ -~]/.test(key)) {
    throw new WaggleError(
      `${keyVariable} holds a line break or a character that a key cannot contain. Copy it again.`,
      { code: 'setup' },
    )
  }
  const { origin, pathname } = addressOf(provider, env)
  return { provider, modelId, key, keyVariable, baseURL: origin + (pathname.replace(/\/+$/, '') || apiPath) }
}

function addressOf(provider: ProviderName, env: Env): URL {
  for (const variable of ['WAGGLE_BASE_URL', ...(provider === 'openai' ? ['OPENAI_BASE_URL'] : [])]) {
    const address = setting(env, variable)
    if (address) return parseAddress(variable, address)
  }
  if (provider === 'ollama') return parseAddress('OLLAMA_HOST', ollamaAddress(setting(env, 'OLLAMA_HOST')))
  const { hosted } = PROVIDERS[provider]
  if (hosted) return new URL(hosted.origin)
  throw new WaggleError(
    `${provider} needs a server. Set WAGGLE_BASE_URL to its address, such as http://127.0.0.1:8080/v1.`,
    { code: 'setup' },
  )
}

/** Ollama lets the scheme, the host and the port each be left out. */
function ollamaAddress(host = ''): string {
  if (host.includes('://')) return host
  const [, name, port = ':11434'] = /^(.*?)(:\d+)?\/*$/s.exec(host) ?? []
  return `http://${name || '127.0.0.1'}${port}`
}

function parseAddress(variable: string, address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined
  // The value is not quoted, since it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new WaggleError(
      `${variable} must be an http or https address with no password or query, such as http://127.0.0.1:8080/v1.`,
      { code: 'setup' },
    )
  }
  return url
}
