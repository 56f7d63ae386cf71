/** A model's name picks a key, and becomes part of an address. These rules hold for one that the user did not choose. */
import type { Env } from '../secrets.js'
import { defaultModel } from './choose.js'
import { firstSetting, parseModelName, PROVIDERS, setting, type ProviderName } from './providers.js'
import { modelsIn, type RunModels } from './run-models.js'

/** No segment is `..`, and nothing starts a query or an escape. */
const PLAIN_ID = /^\w[\w.:@+-]*(\/[\w~][\w.:@+-]*)*$/

/** Whether a request to this provider would carry a credential that was issued for its vendor. */
function hasVendorCredential(provider: ProviderName, env: Env): boolean {
  // These find credentials in files and in the cloud's own services.
  if (provider === 'bedrock' || provider === 'vertex') return true
  const { keyVariables, tokenVariable, headersVariable } = PROVIDERS[provider]
  const variables = [...keyVariables, tokenVariable, headersVariable]
  return provider !== 'openai-compatible' && firstSetting(env, variables) !== undefined
}

/** Why a workspace may not name this model, given the models that the user has chosen. */
export function whyNotFromWorkspace(name: string, own: RunModels, env: Env): string | undefined {
  const { provider, modelId } = parseModelName(name)
  if (!PLAIN_ID.test(modelId) || /^arn:/i.test(modelId))
    return 'a workspace may name a model by a plain id, and not by an address, a path or an ARN'
  const chosen = modelsIn({ ...own, model: own.model ?? defaultModel(env)?.name })
  if (chosen.some((model) => model.trim().toLowerCase().startsWith(`${provider}:`))) return undefined
  // Both variables apply to whichever provider is named.
  if (setting(env, 'WAGGLE_BASE_URL')) {
    return hasVendorCredential(provider, env)
      ? `it would send your credentials for ${provider} to WAGGLE_BASE_URL`
      : undefined
  }
  return setting(env, 'WAGGLE_MODEL_HEADERS') && `it would send WAGGLE_MODEL_HEADERS to ${provider}`
}
