/** Connects to a provider. Its SDK is loaded only now. */
import type { Env } from '../../secrets.js'
import { fetchTo, type Endpoint } from '../endpoint.js'
import { firstSetting, type ProviderName } from '../providers.js'
import { bedrock } from './bedrock.js'
import { chatCompletions } from './chat-completions.js'
import { anthropic } from './claude.js'
import { google } from './gemini.js'
import { azureResponses, openaiResponses } from './responses.js'
import type { Connector, Send } from './send.js'
import { vertex } from './vertex.js'

/** Nearly every gateway speaks Chat Completions, and few speak Responses. */
const wantsChat = ({ addressVariable }: Endpoint): boolean => addressVariable === 'WAGGLE_BASE_URL'

/** Azure's dated API versions have the deployment in the path. */
const datedVersion = (env: Env): string | undefined =>
  firstSetting(env, ['AZURE_OPENAI_API_VERSION', 'OPENAI_API_VERSION'])?.value.match(/^\d.*/)?.[0]

const azure: Connector = (target) => {
  const version = datedVersion(target.env)
  if (!version) return (wantsChat(target) ? chatCompletions : azureResponses)(target)
  const baseURL = `${target.baseURL.replace(/\/v1$/, '')}/deployments/${encodeURIComponent(target.modelId)}`
  return chatCompletions({ ...target, baseURL }, { 'api-version': version })
}

const CONNECTORS: Record<ProviderName, Connector> = {
  anthropic,
  openai: (target) => (wantsChat(target) ? chatCompletions : openaiResponses)(target),
  google,
  azure,
  bedrock,
  vertex,
  openrouter: chatCompletions,
  ollama: chatCompletions,
  'openai-compatible': chatCompletions,
}

/** Whether a tool's result may hold an image. An image in a user's message is taken everywhere. */
export function takesImagesInResults(endpoint: Endpoint, env: Env): boolean {
  const { provider, modelId } = endpoint
  if (CONNECTORS[provider] === chatCompletions) return false
  if (provider === 'openai') return !wantsChat(endpoint)
  if (provider === 'azure') return !wantsChat(endpoint) && !datedVersion(env)
  return provider === 'anthropic' || /claude|amazon\.nova|gemini-[3-9]/.test(modelId)
}

export const connect = async (endpoint: Endpoint, env: Env): Promise<Send> =>
  CONNECTORS[endpoint.provider]({ ...endpoint, env, fetch: await fetchTo(endpoint, env) })
