/**
 * Gets tool calls by constrained decoding, where the server cannot parse them. Left free, a small model such as
 * SmolLM3 describes a call, makes up its result, and says that the work is done.
 */
import {
  callsOf,
  type ModelRequest,
  type ReplyPart,
  type ToolDefinition,
} from '../../../domain/agent/messages.js'
import { CALL_WAS_TEXT } from '../../../domain/agent/prompts.js'
import { isObject, parseJson } from '../../../domain/json.js'
import { paragraphs } from '../../../domain/text.js'

const HOW_TO_REPLY =
  'Each of your replies is one JSON object: a tool call, as {"name": "…", "arguments": {…}}, or your last reply, as {"answer": "…"}. ' +
  'Read a file before you change it.'

const ANSWER_SCHEMA = { type: 'object', properties: { answer: { type: 'string' } }, required: ['answer'] }

/** Whether a call came as text, and not through the server's own parser. */
export const isWritten = ({ providerData }: ReplyPart): boolean => providerData?.writtenAsText !== undefined

const callSchema = ({ name, parameters }: ToolDefinition) => ({
  type: 'object',
  properties: {
    name: { const: name },
    // A reference would no longer resolve inside this schema.
    arguments: JSON.stringify(parameters).includes('"$ref"') ? { type: 'object' } : parameters,
  },
  required: ['name', 'arguments'],
})

/** Every reply is a call or, once a call has given its result, the answer. */
export function withCallsConstrained(request: ModelRequest): ModelRequest {
  const mayAnswer = request.messages.at(-1)?.role === 'tool'
  const anyOf = [...request.tools.map(callSchema), ...(mayAnswer ? [ANSWER_SCHEMA] : [])]
  return { ...request, system: paragraphs(request.system, HOW_TO_REPLY), responseSchema: { anyOf } }
}

/** The text of a constrained reply that is the answer. */
export function answerIn(reply: string): string | undefined {
  const value = parseJson(reply)
  return isObject(value) && typeof value.answer === 'string' ? value.answer : undefined
}

/** For any other server: the reply must be a call if the model has just failed to write one, and has never made a real one. */
export function withCallAfterFailure(request: ModelRequest): ModelRequest {
  const { messages, tools } = request
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? callsOf(message.parts) : []))
  const last = messages.at(-1)
  const hasFailed = last?.role === 'user' && last.text === CALL_WAS_TEXT && calls.every(isWritten)
  return hasFailed ? { ...request, responseSchema: { anyOf: tools.map(callSchema) } } : request
}
