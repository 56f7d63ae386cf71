/** A model's context window: as the user states it, as its server reports it, or from the bundled data. */
import { LRUCache } from 'lru-cache'
import type { Settings } from '../../domain/run/settings.js'
import { count } from '../../domain/text.js'
import type { Env } from '../secrets.js'
import { bundledData } from './cost.js'
import { endpointOf } from './endpoint.js'
import { providerOf, PROVIDERS } from './providers.js'
import { askServer, type ServedModel } from './servers.js'

export type WindowSettings = Pick<Settings, 'maxContextTokens' | 'modelInfo'>

/** The tools and instructions take about 2,000 tokens, and a source file or two must fit beside them. */
const SMALL_WINDOW = 12_000

/** Kept only briefly, since a server may be restarted with another window. */
const reported = new LRUCache<string, Promise<ServedModel | undefined>>({ max: 100, ttl: 30_000 })

/** For after a request did not fit: the user is about to change the server. */
export const forgetServerWindows = (): void => reported.clear()

/** What the model's server says of it. Undefined for a vendor's API, which refuses what does not fit. */
export async function servedModel(model: string, env: Env): Promise<ServedModel | undefined> {
  if (!providerOf(model)) return undefined
  const endpoint = endpointOf(model, env)
  const { provider, isGateway } = endpoint
  const listsWindows = provider === 'openrouter' || (provider === 'openai' && isGateway)
  const isAsked = PROVIDERS[provider].isSelfHosted === true || (listsWindows && !(await bundledData(model)))
  if (!isAsked) return undefined
  const key = `${endpoint.baseURL} ${model}`
  const earlier = reported.peek(key, { allowStale: true })
  if (reported.has(key)) return earlier
  // A busy server may not answer in time, and has not changed for that.
  const asking = askServer(endpoint, env).then((served) => served ?? earlier)
  reported.set(key, asking)
  return asking
}

/** Undefined also for a model whose window the user has stated. */
export const serverWindow = async (model: string, { modelInfo }: WindowSettings, env: Env) =>
  modelInfo?.[model]?.window ? undefined : servedModel(model, env)

/** `maxContextTokens` can lower a window that is stated or reported, and cannot raise it. */
async function ownWindow(model: string, settings: WindowSettings, env: Env): Promise<number | undefined> {
  const own = settings.modelInfo?.[model]?.window ?? (await serverWindow(model, settings, env))?.tokens
  return own && Math.min(own, settings.maxContextTokens ?? Infinity)
}

export const contextWindow = async (model: string, settings: WindowSettings, env: Env) =>
  (await ownWindow(model, settings, env)) ??
  settings.maxContextTokens ??
  (await bundledData(model))?.model.context_window

export async function smallWindowWarning(model: string, settings: WindowSettings, env: Env) {
  const window = await serverWindow(model, settings, env)
  if (!window || window.tokens >= SMALL_WINDOW) return undefined
  return `${model} is served with a context window of only ${count(window.tokens, 'token')}, which is too small for most tasks. ${window.fix}.`
}

/** Tokens that the text of one prompt may take, leaving room for a schema, a repair and the reply. */
export async function promptTokens(model: string, settings: WindowSettings, env: Env): Promise<number> {
  // A local model reads slowly, so its prompts stay short even where its window is large.
  const usual = settings.maxContextTokens ?? (providerOf(model)?.pricesAs ? 32_000 : 8000)
  const contextTokens = Math.min(usual, (await ownWindow(model, settings, env)) ?? Infinity)
  return Math.min(Math.floor(contextTokens * 0.6), 24_000)
}
