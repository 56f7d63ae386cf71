import { fetchFor, headersIn } from '../network.js'
import { isThisMachine, proxySettings } from '../proxy.js'
import type { Env } from '../secrets.js'
import { addressOf, awsRegion } from './addresses.js'
import { firstSetting, parseModelName, PROVIDERS, setupError, type ProviderName } from './providers.js'

/** Where a model is served, and what to send there. */
export interface Endpoint {
  provider: ProviderName
  modelId: string
  baseURL: string
  /** The variable that gave the address. With none, it is the provider's own. */
  addressVariable: string | undefined
  /** The user gave an address that may not be the provider's. */
  isGateway: boolean
  key: string | undefined
  keyVariable: string
  /** The key is a bearer token, where the provider has a header of its own for keys. */
  isToken: boolean
  headers: Record<string, string>
}

/** The others are local, or find their credentials as their clouds' SDKs do. */
const NEED_A_KEY: ProviderName[] = ['anthropic', 'openai', 'google', 'azure', 'openrouter']

/** A local model works even where the proxy variables name a proxy that we cannot use. */
const proxyEnv = (baseURL: string, env: Env): Env => (isThisMachine(new URL(baseURL)) ? {} : env)

export const fetchTo = ({ baseURL }: Endpoint, env: Env) => fetchFor(proxyEnv(baseURL, env))

/** Reads a model's variables. Throws if one is missing or wrong. */
export function endpointOf(name: string, env: Env): Endpoint {
  const { provider, modelId } = parseModelName(name)
  const { keyVariables, tokenVariable, headersVariable } = PROVIDERS[provider]
  const address = addressOf(provider, modelId, env)
  if (provider === 'bedrock') awsRegion(env)
  proxySettings(proxyEnv(address.baseURL, env))

  // Every Azure resource has an address of its own.
  const isGateway = address.addressVariable !== undefined && !address.addressVariable.startsWith('AZURE_')
  // A token is usually the gateway's, and a key the vendor's.
  const { variable: keyVariable = keyVariables[0], value: key } =
    firstSetting(env, isGateway ? [tokenVariable, ...keyVariables] : [...keyVariables, tokenVariable]) ?? {}
  if (!key && !isGateway && NEED_A_KEY.includes(provider))
    throw setupError(`${provider}:${modelId} needs a key. Set ${keyVariable}, or choose another model.`)
  if (key && /[^ -~]/.test(key))
    throw setupError(
      `${keyVariable} holds a line break or a character that a key cannot contain. Copy it again.`,
    )

  const headers = {
    ...(headersVariable && headersIn(env, headersVariable)),
    ...headersIn(env, 'WAGGLE_MODEL_HEADERS'),
  }
  return {
    provider,
    modelId,
    ...address,
    isGateway,
    key,
    keyVariable,
    isToken: keyVariable === tokenVariable,
    headers,
  }
}

/** The headers of a request that no SDK makes for us. */
export function headersFor({ provider, key, isToken, headers }: Endpoint): Record<string, string> {
  const keyHeaders: Partial<Record<ProviderName, string>> = {
    anthropic: 'x-api-key',
    google: 'x-goog-api-key',
    azure: 'api-key',
  }
  const name = isToken ? undefined : keyHeaders[provider]
  return { ...(key && (name ? { [name]: key } : { authorization: `Bearer ${key}` })), ...headers }
}
