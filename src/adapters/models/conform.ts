/** Normalises a request for the strictest provider. Each rule looks only at earlier messages, so a cached prefix stays valid. */
import type { Message, ModelRequest, ReplyPart } from '../../domain/agent/messages.js'

const FILLER_MESSAGE: Message = { role: 'user', text: 'Go on.' }

function isWellFormed(value: unknown): boolean {
  if (typeof value === 'string') return value.isWellFormed()
  if (Array.isArray(value)) return value.every(isWellFormed)
  if (typeof value !== 'object' || value === null) return true
  for (const key in value) if (!key.isWellFormed() || !isWellFormed(value[key as keyof object])) return false
  return true
}

/** JSON may hold half of a surrogate pair, and providers refuse it. */
function wellFormed<Value>(value: Value): Value {
  // The whole transcript passes through on every turn, so copy only what needs repair.
  if (isWellFormed(value)) return value
  if (typeof value === 'string') return value.toWellFormed() as Value
  if (Array.isArray(value)) return value.map(wellFormed) as Value
  const entries = Object.entries(value as object).map(([key, each]) => [
    key.toWellFormed(),
    wellFormed<unknown>(each),
  ])
  return Object.fromEntries(entries) as Value
}

/** A model can call a tool that does not exist, by a name that providers reject when it is sent back. */
const validName = (name: string): string => name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed'

const isValid = ({ name }: { name: string }): boolean => validName(name) === name

function withValidNames(message: Message): Message {
  if (message.role === 'user') return message
  if (message.role === 'tool')
    return isValid(message) ? message : { ...message, name: validName(message.name) }
  if (message.parts.every((part) => part.type !== 'tool-call' || isValid(part))) return message
  const parts = message.parts.map((part) =>
    part.type === 'tool-call' ? { ...part, name: validName(part.name) } : part,
  )
  return { ...message, parts }
}

function partAsText(part: ReplyPart): ReplyPart[] {
  if (part.type === 'reasoning') return []
  const text = part.type === 'text' ? part.text : `\n[Called ${part.name}: ${JSON.stringify(part.input)}]`
  return [{ type: 'text', text }]
}

/** Providers may reject tool calls and results in a request that offers no tools. */
function withCallsAsText(message: Message): Message {
  if (message.role === 'tool') return { role: 'user', text: `[Result of ${message.name}]\n${message.text}` }
  return message.role === 'user' ? message : { ...message, parts: message.parts.flatMap(partAsText) }
}

/** Makes the roles alternate, starting and ending with the user. */
function alternating(messages: Message[]): Message[] {
  const turns: Message[] = []
  for (const message of messages) {
    const previous = turns.at(-1)
    if (message.role === 'user' && previous?.role === 'user') {
      turns[turns.length - 1] = { role: 'user', text: `${previous.text}\n\n${message.text}` }
    } else if (message.role === 'assistant' && (!previous || previous.role === 'assistant')) {
      turns.push(FILLER_MESSAGE, message)
    } else turns.push(message)
  }
  return (turns.at(-1)?.role ?? 'assistant') === 'assistant' ? [...turns, FILLER_MESSAGE] : turns
}

export function conform(request: ModelRequest): ModelRequest {
  const messages = request.messages.map(request.tools.length > 0 ? withValidNames : withCallsAsText)
  return wellFormed({ ...request, messages: alternating(messages) })
}
