/** Asks a local server how it serves a model. The window that it loads is often far below the model's own. */
import { z } from 'zod'
import type { Env } from '../secrets.js'
import { fetchTo, headersFor, type Endpoint } from './endpoint.js'

export interface ServedModel {
  /** The context window. */
  tokens: number
  /** How to make it larger. */
  fix: string
  /** The server drops the start of a longer request, and does not say so. */
  dropsOverflow?: true
  /** The model's chat template has no format for tool calls. */
  parsesNoCalls?: boolean
  /** Undefined where the server does not say. */
  hasVision?: boolean
}

/** Undefined where the server does not answer, or answers in another form. */
type Ask = <Value>(
  path: string,
  schema: z.ZodType<Value>,
  options?: { body?: object; seconds?: number },
) => Promise<Value | undefined>

const ASK_SECONDS = 5
const LOAD_SECONDS = 300
/** From Ollama's docs, for a machine with less than 24 GiB of video memory. */
const OLLAMA_DEFAULT = 4096

const size = z.int().positive().optional().catch(undefined)

/** A server with one model answers to any name. */
const entryFor = <Entry extends { id: string }>(modelId: string, entries: Entry[] = []): Entry | undefined =>
  entries.find(({ id }) => id === modelId) ?? (entries.length === 1 ? entries[0] : undefined)

const windowOf = (tokens: number | undefined, fix: string, hasVision?: boolean) =>
  tokens ? { tokens, fix, hasVision } : undefined

/** Source: Ollama's API reference, and its page on context length. */
async function ollama(ask: Ask, { modelId: model, provider }: Endpoint): Promise<ServedModel | undefined> {
  const running = z.object({ models: z.array(z.object({ name: z.string(), context_length: size })) })
  if (provider !== 'ollama' && !(await ask('/api/ps', running))) return undefined
  const shown = await ask(
    '/api/show',
    z.object({
      parameters: z.string().optional(),
      model_info: z.record(z.string(), z.unknown()).nullish(),
      remote_host: z.string().optional(),
      capabilities: z.array(z.string()).optional().catch(undefined),
    }),
    { body: { model } },
  )
  const trained = size.parse(
    Object.entries(shown?.model_info ?? {}).find(([key]) => key.endsWith('.context_length'))?.[1],
  )
  const hasVision = shown?.capabilities?.includes('vision')
  if (shown?.remote_host ?? /[:-]cloud$/.test(model))
    return windowOf(trained, 'Choose another model', hasVision)

  // With no prompt this only loads the model, with the options that our requests get.
  if (shown) await ask('/api/generate', z.unknown(), { body: { model }, seconds: LOAD_SECONDS })
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase())
  const loaded = (await ask('/api/ps', running))?.models.find(({ name }) =>
    names.includes(name.toLowerCase()),
  )
  const configured = Number(/^num_ctx\s+(\d+)/m.exec(shown?.parameters ?? '')?.[1]) || undefined
  const tokens =
    loaded?.context_length ?? (shown && Math.min(configured ?? OLLAMA_DEFAULT, trained ?? Infinity))
  const fix = configured
    ? "Raise num_ctx in the model's Modelfile"
    : 'Start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or raise the context length in its settings'
  return tokens ? { tokens, fix, dropsOverflow: true, hasVision } : undefined
}

/** Source: `tools/server/README.md` in llama.cpp's repository. The size is that of one slot. */
async function llamaCpp(ask: Ask, { modelId }: Endpoint): Promise<ServedModel | undefined> {
  const schema = z.object({
    default_generation_settings: z.object({ n_ctx: size }),
    modalities: z.object({ vision: z.boolean() }).optional().catch(undefined),
    chat_template_caps: z.object({ supports_tool_calls: z.boolean() }).optional().catch(undefined),
  })
  const ofServer = await ask('/props', schema)
  // In router mode the server has no size of its own.
  const props =
    ofServer && !ofServer.default_generation_settings.n_ctx
      ? await ask(`/props?model=${encodeURIComponent(modelId)}`, schema, { seconds: LOAD_SECONDS })
      : ofServer
  const window = windowOf(
    props?.default_generation_settings.n_ctx,
    'Start llama-server with a larger --ctx-size',
    props?.modalities?.vision,
  )
  return window && { ...window, parsesNoCalls: props?.chat_template_caps?.supports_tool_calls === false }
}

/** Source: LM Studio's REST API v0. A model that is not loaded has no window yet. */
async function lmStudio(ask: Ask, { modelId }: Endpoint): Promise<ServedModel | undefined> {
  const entry = z.object({ id: z.string(), type: z.string().optional(), loaded_context_length: size })
  const models = (await ask('/api/v0/models', z.object({ data: z.array(entry) })))?.data
  const listed = entryFor(modelId, models)
  const window = windowOf(
    listed?.loaded_context_length,
    'Load the model in LM Studio with a larger context length',
    listed?.type === undefined ? undefined : listed.type === 'vlm',
  )
  // Its overflow policy may be to cut the middle.
  return window && { ...window, dropsOverflow: true }
}

/** vLLM and SGLang list `max_model_len`, OpenRouter and Together `context_length`, and Groq `context_window`. */
async function modelList(ask: Ask, { modelId, baseURL }: Endpoint): Promise<ServedModel | undefined> {
  const entry = z.object({
    id: z.string(),
    max_model_len: size,
    context_length: size,
    context_window: size,
    architecture: z
      .object({ input_modalities: z.array(z.string()) })
      .optional()
      .catch(undefined),
  })
  const listed = entryFor(modelId, (await ask(`${baseURL}/models`, z.object({ data: z.array(entry) })))?.data)
  return (
    windowOf(listed?.max_model_len, 'Start the server with a larger --max-model-len') ??
    windowOf(
      listed?.context_length ?? listed?.context_window,
      'Choose another model',
      listed?.architecture?.input_modalities.includes('image'),
    )
  )
}

export async function askServer(endpoint: Endpoint, env: Env): Promise<ServedModel | undefined> {
  const fetch = await fetchTo(endpoint, env)
  const root = endpoint.baseURL.replace(/\/v1$/, '')
  const ask: Ask = (path, schema, { body, seconds = ASK_SECONDS } = {}) =>
    fetch(path.startsWith('/') ? root + path : path, {
      method: body ? 'POST' : 'GET',
      headers: { ...(body && { 'content-type': 'application/json' }), ...headersFor(endpoint) },
      body: body && JSON.stringify(body),
      redirect: 'error',
      signal: AbortSignal.timeout(seconds * 1000),
    })
      .then(async (response) => schema.parse(response.ok ? await response.json() : await response.text()))
      .catch(() => undefined)

  const servers = { ollama: [ollama], openrouter: [modelList] }[endpoint.provider as string] ?? [
    ollama,
    llamaCpp,
    lmStudio,
    modelList,
  ]
  return (await Promise.all(servers.map((server) => server(ask, endpoint)))).find(Boolean)
}
