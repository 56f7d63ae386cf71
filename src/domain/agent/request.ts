/** Turns a transcript into a request for one model. The adapter then applies each provider's format rules. */
import { clip } from '../text.js'
import { imageTokens } from './images.js'
import type { Message, ModelRequest, ReplyPart, ToolDefinition } from './messages.js'

const isBlank = (text: string): boolean => text.trim() === ''

/** Reasoning and signatures are valid only for the model that made them. */
function partsFor(model: string, message: Extract<Message, { role: 'assistant' }>): ReplyPart[] {
  const filled = message.parts.filter((part) => part.type !== 'text' || !isBlank(part.text))
  // Providers reject a message that ends in reasoning, as a truncated reply can.
  const parts = filled.slice(0, filled.findLastIndex((part) => part.type !== 'reasoning') + 1)
  return message.model === model
    ? parts
    : parts.filter((part) => part.type !== 'reasoning').map(({ providerData, ...part }) => part)
}

/** Depends only on earlier ids, so a request's prefix never changes. */
function uniqueId(wanted: string, taken: Set<string>): string {
  let id = /^[\w-]{1,40}$/.test(wanted) ? wanted : 'call'
  for (let suffix = taken.size; taken.has(id); suffix++) id = `call_${suffix}`
  taken.add(id)
  return id
}

export function buildRequest(
  agent: { system: string; tools: ToolDefinition[] },
  transcript: Message[],
  model: string,
): ModelRequest {
  const taken = new Set<string>()
  // Results follow their calls in order. Some servers give every call the same id, so ids cannot pair them.
  const unanswered: string[] = []
  const messages: Message[] = []
  for (const message of transcript) {
    if (message.role === 'user') {
      if (!isBlank(message.text)) messages.push(message)
    } else if (message.role === 'tool') {
      const text = isBlank(message.text) ? '(no output)' : message.text
      messages.push({ ...message, text, callId: unanswered.shift() ?? message.callId })
    } else {
      const parts = partsFor(model, message).map((part) => {
        if (part.type !== 'tool-call') return part
        const id = uniqueId(part.id, taken)
        unanswered.push(id)
        return { ...part, id }
      })
      if (parts.length > 0) messages.push({ ...message, parts })
    }
  }
  return { system: agent.system, tools: agent.tools, messages }
}

/** No tokenizer fits every model. This errs on the high side: three ASCII characters a token, or one of any other. */
export function estimateTokens(value: string | object): number {
  const text = typeof value === 'string' ? value : JSON.stringify(value)
  const ascii = text.replace(/[\x80-\uffff]+/g, '').length
  return Math.ceil(ascii / 3 + text.length - ascii)
}

export const requestTokens = (request: ModelRequest): number =>
  estimateTokens(request) + imageTokens(request.messages)

export function withinTokens(text: string, tokens: number): string {
  const needed = estimateTokens(text)
  if (needed <= tokens) return text
  return tokens <= 1 ? '' : withinTokens(clip(text, Math.floor((text.length * tokens) / needed)), tokens)
}
