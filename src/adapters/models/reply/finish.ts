/** What a reply's finish reason means. Sources: the `map…FinishReason` functions of the AI SDK, and the vendors' API types. */
import type { ModelReply } from '../../../domain/agent/messages.js'
import type { FinishEvent } from './read.js'

/** `calls`: the reply should have a tool call. `badCall`: the server could not read the model's call. */
export type Ending = ModelReply['finish'] | 'calls' | 'badCall'

export const INCOMPLETE = 'the reply ended before it was complete'

/** Several times the longest reply that a hosted model gives. A local server may have no limit of its own. */
export const MAX_REPLY_CHARS = 4_000_000
export const ENDLESS = `the reply is over the limit of ${MAX_REPLY_CHARS.toLocaleString('en-US')} characters`

/** Reasons that the SDKs call `other` or `error`. Any that is not here is a failure, such as Gemini's `OTHER`. */
const RAW_REASONS: [RegExp, Ending][] = [
  [/^(stop|eos|eos_token|end_turn|stop_sequence|complete)$/i, 'stop'], // Together, TGI, Cohere, gateways
  [/^(tool_use|tool_calls?)$/i, 'calls'], // gateways
  [/^(max_tokens|model_length|model_context_window_exceeded)$/i, 'length'], // Mistral, Bedrock
  [/^(sensitive|safety|recitation|refusal|spii|blocklist|prohibited_content)$/i, 'filtered'], // Z.ai, gateways
  [/malformed_(function_call|tool_use)|unexpected_tool_call/i, 'badCall'], // Gemini, Bedrock
]

const UNIFIED: Partial<Record<string, Ending>> = {
  stop: 'stop',
  length: 'length',
  'tool-calls': 'calls',
  'content-filter': 'filtered',
}

/** Throws for a reason that means failure, so that the call is tried again. */
export function endingOf(reason: FinishEvent['finishReason']): Ending {
  const { unified, raw } = typeof reason === 'string' ? { unified: reason, raw: reason } : reason
  const ending = UNIFIED[unified] ?? RAW_REASONS.find(([pattern]) => pattern.test(raw ?? ''))?.[1]
  if (ending) return ending
  // The SDKs give no reason when the stream closes without the provider's finish event.
  const isUnsaid = unified === 'unknown' || (unified === 'other' && raw === undefined)
  throw new Error(isUnsaid ? INCOMPLETE : `the reply ended with ${raw ?? 'an error'}`)
}
