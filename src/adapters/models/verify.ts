/** Finds a wrong key, login or model before a run starts, with requests that cost nothing. */
import { WaggleError } from '../../domain/errors.js'
import type { Env } from '../secrets.js'
import { isVertexExpress } from './addresses.js'
import { awsCredentials, googleClient } from './credentials.js'
import { endpointOf, fetchTo, headersFor, type Endpoint } from './endpoint.js'
import { failureOf } from './failures.js'
import { setupError, type ProviderName } from './providers.js'

const WAIT_SECONDS = 3

interface Lookup {
  url: (endpoint: Endpoint) => string
  init?: (endpoint: Endpoint) => { headers?: Record<string, string>; method?: string; body?: string }
  /** Bodies that prove the set-up wrong. A key may be valid for calls, and still have no right to this lookup. */
  proof: RegExp
}

const ofModel = ({ baseURL, modelId }: Endpoint) => `${baseURL}/models/${encodeURIComponent(modelId)}`

/** Source: each provider's API reference. */
const LOOKUPS: Partial<Record<ProviderName, Lookup>> = {
  anthropic: {
    url: ofModel,
    init: () => ({ headers: { 'anthropic-version': '2023-06-01' } }),
    proof: /authentication_error|not_found_error/,
  },
  openai: { url: ofModel, proof: /invalid_api_key|model_not_found/ },
  google: {
    url: (endpoint) => ofModel({ ...endpoint, modelId: endpoint.modelId.replace(/^models\//, '') }),
    proof: /API_KEY_INVALID|"NOT_FOUND"/,
  },
  // Deployments can be listed only with the management API.
  azure: { url: ({ baseURL }) => `${baseURL}/models`, proof: /invalid subscription key/ },
  openrouter: { url: ({ baseURL }) => `${baseURL}/key`, proof: /"code":\s*401/ },
  ollama: {
    url: ({ baseURL }) => `${baseURL.replace(/\/v1$/, '')}/api/show`,
    init: ({ modelId }) => ({ method: 'POST', body: JSON.stringify({ model: modelId }) }),
    proof: /model .* not found/,
  },
}

/** Throws only on proof. With no answer the run starts, and parks if it must. */
export async function lookUp(model: string, endpoint: Endpoint, env: Env): Promise<void> {
  const lookup = LOOKUPS[endpoint.provider]
  if (!lookup) return
  const fetch = await fetchTo(endpoint, env)
  const { headers, ...init } = lookup.init?.(endpoint) ?? {}
  const answer = await fetch(lookup.url(endpoint), {
    ...init,
    headers: { ...headers, ...headersFor(endpoint) },
    redirect: 'error',
    signal: AbortSignal.timeout(WAIT_SECONDS * 1000),
  })
    .then(async (response) => ({
      message: '',
      statusCode: response.status,
      responseBody: await response.text(),
    }))
    .catch(() => undefined)
  if (answer && answer.statusCode >= 400 && lookup.proof.test(answer.responseBody))
    throw setupError(failureOf(answer, model, endpoint, env).message)
}

export async function verifyAccess(model: string, env: Env): Promise<void> {
  const endpoint = endpointOf(model, env)
  const { provider, modelId, key, isGateway } = endpoint
  if (provider === 'bedrock' && !key) await awsCredentials(env)
  if (provider === 'vertex' && !isVertexExpress(env, modelId)) {
    await googleClient(env).catch((error: unknown) => {
      if (error instanceof WaggleError) throw error
    })
  }
  // A gateway may route only the calls, and answer a lookup as it likes.
  if (!isGateway || provider === 'ollama') await lookUp(model, endpoint, env)
}
