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
const azure: Connector = (target) => {
  const version = firstSetting(target.env, ['AZURE_OPENAI_API_VERSION', 'OPENAI_API_VERSION'])?.value ?? ''
  if (!/^\d/.test(version)) return (wantsChat(target) ? chatCompletions : azureResponses)(target)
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

export const connect = async (endpoint: Endpoint, env: Env): Promise<Send> =>
  CONNECTORS[endpoint.provider]({ ...endpoint, env, fetch: await fetchTo(endpoint, env) })
