/** Fits every request to the strictest provider. Each rule looks only at earlier messages, so a cached prefix stays valid. */
import { imagesIn, withImageNotes } from '../../../domain/agent/images.js'
import { callsOf, type Message, type ModelRequest, type ReplyPart } from '../../../domain/agent/messages.js'
import type { JsonObject } from '../../../domain/agent/output.js'
import { isWritten } from './constrained-calls.js'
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
  if (message.role === 'tool')
    return { role: 'user', text: `[Result of ${message.name}]\n${message.text}`, images: message.images }
  return message.role === 'user' ? message : { ...message, parts: message.parts.flatMap(partAsText) }
}

const partAsWritten = (part: ReplyPart): ReplyPart =>
  part.type === 'tool-call'
    ? {
        type: 'text',
        text: `\n<tool_call>\n${JSON.stringify({ name: part.name, arguments: part.input })}\n</tool_call>`,
      }
    : part

/** A model that has made a real call only lapsed into text, and is shown the real form from then on. */
function withWrittenCallsAsText(messages: Message[]): Message[] {
  if (!messages.some((message) => message.role === 'assistant' && message.parts.some(isWritten)))
    return messages
  const firstReal = messages.findIndex(
    (message) => message.role === 'assistant' && !callsOf(message.parts).every(isWritten),
  )
  return messages.map((message, index) => {
    if (message.role === 'user' || (firstReal >= 0 && index >= firstReal)) return message
    return message.role === 'tool'
      ? withCallsAsText(message)
      : { ...message, parts: message.parts.map(partAsWritten) }
  })
}

const MAX_REPETITIONS = 1000

function unlessLargeBound(keyword: string, value: unknown): unknown {
  if (typeof value !== 'number') return value
  if (keyword === 'maxLength' || keyword === 'maxItems') return value > MAX_REPETITIONS ? undefined : value
  // zod gives every integer these bounds.
  return /^m(in|ax)imum$/.test(keyword) && Math.abs(value) === Number.MAX_SAFE_INTEGER ? undefined : value
}

/** An agent sends the same schemas at every turn. */
const unbounded = new WeakMap<JsonObject, JsonObject>()

/** Whoever takes the reply still checks these bounds. */
function withoutLargeBounds(schema: JsonObject): JsonObject {
  const fitted = unbounded.get(schema) ?? (JSON.parse(JSON.stringify(schema), unlessLargeBound) as JsonObject)
  unbounded.set(schema, fitted)
  return fitted
}

/** Makes the roles alternate, starting and ending with the user. */
function alternating(messages: Message[]): Message[] {
  const turns: Message[] = []
  for (const message of messages) {
    const previous = turns.at(-1)
    if (message.role === 'user' && previous?.role === 'user') {
      turns[turns.length - 1] = {
        role: 'user',
        text: `${previous.text}\n\n${message.text}`,
        images: imagesIn([previous, message]),
      }
    } else if (message.role === 'assistant' && (!previous || previous.role === 'assistant')) {
      turns.push(FILLER_MESSAGE, message)
    } else turns.push(message)
  }
  return (turns.at(-1)?.role ?? 'assistant') === 'assistant' ? [...turns, FILLER_MESSAGE] : turns
}

const REQUEST_RULES: { source: string; fit: (request: ModelRequest) => ModelRequest }[] = [
  {
    source: 'No API gives an image a name, or tells the model of one that was left out',
    fit: (request) => ({ ...request, messages: request.messages.map(withImageNotes) }),
  },
  {
    source: 'Anthropic and OpenAI: "input_schema does not support oneOf, allOf, or anyOf at the top level"',
    fit: (request) => ({
      ...request,
      tools: request.tools.map((tool) => ({ ...tool, parameters: flattened(tool.parameters) })),
    }),
  },
  {
    source:
      'llama.cpp builds no grammar from a schema with a bound near 2,000: "number of repetitions exceeds sane defaults"',
    fit: ({ tools, responseSchema, ...request }) => ({
      ...request,
      tools: tools.map((tool) => ({ ...tool, parameters: withoutLargeBounds(tool.parameters) })),
      responseSchema: responseSchema && withoutLargeBounds(responseSchema),
    }),
  },
  {
    source:
      "SmolLM3's chat template leaves out past calls unless they are text, so the model would see empty turns",
    fit: (request) => ({ ...request, messages: withWrittenCallsAsText(request.messages) }),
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
