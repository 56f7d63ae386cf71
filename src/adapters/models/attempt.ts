/** Sends one request, and reads its reply as it streams. */
import type { Send } from './connect/send.js'
import { isBadCall } from './failures.js'
import { readReply, type RawReply } from './reply/read.js'
import { withThinkTagsAsReasoning } from './reply/think-tags.js'
import type { Outgoing } from './request/fallbacks.js'
import { callOptionsOf, type ImageData } from './request/options.js'

export interface Listeners {
  onText?: (delta: string) => void
  onReasoning?: (delta: string) => void
}

type Options = Listeners & { signal: AbortSignal; idleSeconds: number; imageData?: ImageData }

const NO_TOKENS = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 }

export async function attempt(
  send: Send,
  request: Outgoing,
  { signal, idleSeconds, imageData, onText, onReasoning }: Options,
): Promise<RawReply> {
  signal.throwIfAborted()
  const stop = new AbortController()
  // Raced with the reply, since a custom model may ignore its signal.
  const stopped = new Promise<never>((_, reject) => {
    stop.signal.addEventListener('abort', () => reject(stop.signal.reason as Error))
  })
  const cancel = () => stop.abort()
  const idle = setTimeout(() => {
    stop.abort(new Error(`silent for ${idleSeconds} s, the limit that WAGGLE_MODEL_IDLE_SECONDS sets`))
  }, idleSeconds * 1000)
  signal.addEventListener('abort', cancel)

  async function receive() {
    // Raw chunks include pings, which may be all that a thinking model sends for minutes.
    const options = { ...callOptionsOf(request, imageData), abortSignal: stop.signal, includeRawChunks: true }
    const { stream } = await send(options, { effort: request.effort, isHidden: request.hidesReasoning })
    return readReply(withThinkTagsAsReasoning(stream), (event) => {
      stop.signal.throwIfAborted()
      idle.refresh()
      if (event.type === 'text-delta' && event.delta) onText?.(event.delta)
      if (event.type === 'reasoning-delta' && event.delta) onReasoning?.(event.delta)
    })
  }

  try {
    return await Promise.race([stopped, receive()])
  } catch (error) {
    if (request.tools.length > 0 && isBadCall(error))
      return { parts: [], ending: 'badCall', tokens: NO_TOKENS }
    throw error
  } finally {
    clearTimeout(idle)
    signal.removeEventListener('abort', cancel)
    // Closes the connection of a failed reply, so that the provider stops charging for it.
    cancel()
  }
}
