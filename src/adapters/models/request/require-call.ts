import { callsOf, type ModelRequest, type ReplyPart } from '../../../domain/agent/messages.js'
import { CALL_WAS_TEXT } from '../../../domain/agent/prompts.js'

/** Whether a call came as text, and not through the server's own parser. */
export const isWritten = ({ providerData }: ReplyPart): boolean => providerData?.writtenAsText !== undefined

/**
 * Constrains the reply to one call, if the model has just failed to write one and has never made a real one. When it is
 * only told, SmolLM3 answers that the work is done.
 */
export function withCallRequired(request: ModelRequest): ModelRequest {
  const { messages, tools } = request
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? callsOf(message.parts) : []))
  const last = messages.at(-1)
  if (last?.role !== 'user' || last.text !== CALL_WAS_TEXT || !calls.every(isWritten)) return request
  const anyOf = tools.map(({ name, parameters }) => ({
    type: 'object',
    properties: {
      name: { const: name },
      // A reference would no longer resolve inside this schema.
      arguments: JSON.stringify(parameters).includes('"$ref"') ? { type: 'object' } : parameters,
    },
    required: ['name', 'arguments'],
  }))
  return { ...request, responseSchema: { anyOf } }
}
