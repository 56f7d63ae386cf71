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

const chosenModels = (own: RunModels, env: Env) =>
  modelsIn({ ...own, model: own.model ?? defaultModel(env)?.name })

/** Why a workspace may not name this model, given the models that the user has chosen. */
export function whyNotFromWorkspace(
  name: string,
  own: RunModels,
  env: Env,
  who = 'a workspace',
): string | undefined {
  const { provider, modelId } = parseModelName(name)
  if (!PLAIN_ID.test(modelId) || /^arn:/i.test(modelId))
    return `${who} may name a model by a plain id, and not by an address, a path or an ARN`
  if (chosenModels(own, env).some((model) => model.trim().toLowerCase().startsWith(`${provider}:`)))
    return undefined
  // Both variables apply to whichever provider is named.
  if (setting(env, 'WAGGLE_BASE_URL')) {
    return hasVendorCredential(provider, env)
      ? `it would send your credentials for ${provider} to WAGGLE_BASE_URL`
      : undefined
  }
  return setting(env, 'WAGGLE_MODEL_HEADERS') && `it would send WAGGLE_MODEL_HEADERS to ${provider}`
}

function normalName(name: string): string | undefined {
  try {
    const { provider, modelId } = parseModelName(name)
    return `${provider}:${modelId}`
  } catch {
    return undefined
  }
}

/** The same for a run under a ceiling. A name that has no provider is a custom model's, or is refused later. */
export function whyNotUnderCeiling(name: string, own: RunModels, env: Env): string | undefined {
  const normal = normalName(name)
  if (normal === undefined || chosenModels(own, env).map(normalName).includes(normal)) return undefined
  return whyNotFromWorkspace(name, own, env, 'a run')
}
