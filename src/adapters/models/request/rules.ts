/** Fits every request to the strictest provider. Each rule looks only at earlier messages, so a cached prefix stays valid. */
import type { Message, ModelRequest, ReplyPart } from '../../../domain/agent/messages.js'
import { flattened } from './flatten.js'

const FILLER_MESSAGE: Message = { role: 'user', text: 'Go on.' }

function isWellFormed(value: unknown): boolean {
  if (typeof value === 'string') return value.isWellFormed()
  if (Array.isArray(value)) return value.every(isWellFormed)
  if (typeof value !== 'object' || value === null) return true
  for (const key in value) if (!key.isWellFormed() || !isWellFormed(value[key as keyof object])) return false
  return true
}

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

/** A model can call a tool that does not exist, by any name. */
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

const REQUEST_RULES: { source: string; fit: (request: ModelRequest) => ModelRequest }[] = [
  {
    source: 'Anthropic and OpenAI: "input_schema does not support oneOf, allOf, or anyOf at the top level"',
    fit: (request) => ({
      ...request,
      tools: request.tools.map((tool) => ({ ...tool, parameters: flattened(tool.parameters) })),
    }),
  },
  {
    source: 'Anthropic and Bedrock refuse calls and results in a request that offers no tools',
    fit: (request) =>
      request.tools.length > 0 ? request : { ...request, messages: request.messages.map(withCallsAsText) },
  },
  {
    source: "OpenAI's specification: a tool's name is up to 64 letters, digits, `_` and `-`",
    fit: (request) => ({ ...request, messages: request.messages.map(withValidNames) }),
  },
  {
    source:
      "Anthropic's API guide, and many chat templates: the user speaks first and last, and roles alternate",
    fit: (request) => ({ ...request, messages: alternating(request.messages) }),
  },
  { source: 'Anthropic refuses JSON that holds half of a surrogate pair', fit: wellFormed },
]

export const fittedRequest = (request: ModelRequest): ModelRequest =>
  REQUEST_RULES.reduce((fitted, { fit }) => fit(fitted), request)
