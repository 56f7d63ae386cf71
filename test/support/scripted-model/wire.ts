import { createHash } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'

export interface Call {
  name: string
  input: Record<string, unknown>
}

export interface SeenMessage {
  role: 'user' | 'assistant' | 'tool'
  text: string
  calls?: Call[]
}

/** A message with the ids that pair calls with results. */
export interface WireMessage extends SeenMessage {
  callIds?: string[]
  resultOf?: string
}

/** A scripted reply, ready to be put in a wire format. */
export interface Answer {
  model: string
  thinking?: string
  chunks: string[]
  calls: { id: string; name: string; json: string }[]
  atLimit: boolean
  /** Sent in place of the usual one. */
  finishReason?: string
  /** Send nothing after the text. */
  unfinished: boolean
  tokens: { input: number; output: number; cached?: number }
}

/** One provider's API. */
export interface Wire<Body = never> {
  read(body: Body): { system: string; tools: string[]; messages: WireMessage[] }
  /** The image that an object of the body is, if it is one. */
  image(node: never): { mediaType: string; data: string } | false | undefined
  /** The models that take an image in a tool's result. */
  imagesInResults: RegExp
  /** Why the real API would answer 400. */
  faults(body: Body, model: string, headers: IncomingHttpHeaders): Iterable<string>
  events(answer: Answer, body: Body): Iterable<Record<string, unknown> | string>
  error(status: number, message: string): object
  /** Set for an API that does not stream server-sent events. */
  frame?(event: Record<string, unknown>): Buffer
}

/** Like a real signature, it holds only for the model that made it and the content that it covers. */
export const sign = (model: string, content: string) =>
  createHash('sha256').update(`${model}\n${content}`).digest('base64')

export function halves(text: string): string[] {
  const characters = [...text]
  const middle = Math.ceil(characters.length / 2)
  return [characters.slice(0, middle).join(''), characters.slice(middle).join('')].filter(Boolean)
}

export type Content = string | null | undefined | { text?: string }[]

export const textIn = (content: Content) =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('')

/** Every API wants each call answered once, before anything else is said. */
export function* pairingFaults(messages: WireMessage[]) {
  if (messages.length === 0) yield 'at least one message is required'
  const waiting = new Set<string>()
  const used = new Set<string>()
  for (const { role, callIds = [], resultOf = '' } of messages) {
    if (role === 'tool') {
      if (!waiting.delete(resultOf)) yield `the result for ${resultOf} follows no call with that id`
      continue
    }
    if (waiting.size > 0) break
    for (const id of callIds) {
      if (used.has(id)) yield `call ids must be unique: ${id}`
      used.add(id)
      waiting.add(id)
    }
  }
  if (waiting.size > 0) yield `calls have no result right after them: ${[...waiting].join(', ')}`
}

export function* toolNameFaults(names: string[]) {
  for (const name of names) if (!/^[\w-]{1,64}$/.test(name)) yield `invalid tool name: ${name}`
  if (new Set(names).size < names.length) yield 'tool names must be unique'
}

export function* topLevelFaults(schemas: object[]) {
  if (schemas.some((schema) => ['anyOf', 'oneOf', 'allOf'].some((keyword) => keyword in schema)))
    yield 'input_schema does not support oneOf, allOf, or anyOf at the top level'
}
