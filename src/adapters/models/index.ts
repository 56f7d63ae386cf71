import type { ModelReply, ModelRequest } from '../../domain/agent/messages.js'
import { StepError } from '../../domain/errors.js'
import type { Env } from '../secrets.js'
import { idleSeconds } from './choose.js'
import { connect, type Send } from './connect.js'
import { connectCustom, type CustomModel } from './custom.js'
import { failureOf } from './failures.js'
import { callOptionsOf, withSchemaInPrompt } from './prompt.js'
import { type Endpoint, endpointOf } from './providers.js'
import { readReply } from './reply.js'

export { costOf } from './cost.js'
export type { CustomModel }

interface ModelCall {
  model: string | CustomModel
  request: ModelRequest
  env: Env
  signal: AbortSignal
  onText?: (delta: string) => void
}

interface Connection {
  name: string
  send: Send
  endpoint?: Endpoint
}

/**
 * Returns a complete reply or throws a `StepError`; the caller does the retrying. It sends one request,
 * and a second only if the server refuses one with a response schema.
 */
export async function callModel(call: ModelCall): Promise<ModelReply> {
  const connection = await connectionTo(call)
  try {
    return await sendRequest(connection, call)
  } catch (error) {
    const refused = error instanceof StepError && error.reason === 'bad_request'
    if (!refused || !call.request.responseSchema) throw error
    return sendRequest(connection, { ...call, request: withSchemaInPrompt(call.request) })
  }
}

/** Loads the model's SDK ahead of its first call. */
export async function preloadModel(model: string, env: Env): Promise<void> {
  await connectionTo({ model, env })
}

async function connectionTo({ model, env }: Pick<ModelCall, 'model' | 'env'>): Promise<Connection> {
  if (typeof model !== 'string') {
    return { name: `${model.provider}:${model.modelId}`, send: connectCustom(model) }
  }
  const endpoint = endpointOf(model, env)
  return { name: model, endpoint, send: await connect(endpoint, env) }
}

async function sendRequest({ name, send, endpoint }: Connection, call: ModelCall): Promise<ModelReply> {
  const { request, env, signal, onText } = call
  signal.throwIfAborted()
  const seconds = idleSeconds(env)
  const stop = new AbortController()
  // Raced with the reply, since a custom model may ignore its signal.
  const stopped = new Promise<never>((_, reject) => {
    stop.signal.addEventListener('abort', () => reject(stop.signal.reason as Error))
  })
  const cancel = () => stop.abort()
  const idle = setTimeout(() => {
    stop.abort(new Error(`silent for ${seconds} s, the limit that WAGGLE_MODEL_IDLE_SECONDS sets`))
  }, seconds * 1000)
  signal.addEventListener('abort', cancel)

  async function receive() {
    // Raw chunks include pings, which may be all that a thinking model sends for minutes.
    const options = { ...callOptionsOf(request), abortSignal: stop.signal, includeRawChunks: true }
    return readReply((await send(options)).stream, (event) => {
      stop.signal.throwIfAborted()
      idle.refresh()
      if (event.type === 'text-delta' && event.delta) onText?.(event.delta)
    })
  }

  try {
    return await Promise.race([stopped, receive()])
  } catch (error) {
    signal.throwIfAborted()
    throw failureOf(error, name, endpoint, env)
  } finally {
    clearTimeout(idle)
    signal.removeEventListener('abort', cancel)
    // Closes the connection of a failed reply, so that the provider stops charging for it.
    cancel()
  }
}
