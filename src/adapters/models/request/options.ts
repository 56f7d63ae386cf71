import type { LanguageModelV3CallOptions, LanguageModelV3Message } from '@ai-sdk/provider'
import type { Message, ModelRequest, ReplyPart } from '../../../domain/agent/messages.js'
import { fittedRequest } from './rules.js'

export type CallOptions = LanguageModelV3CallOptions
export type FunctionTool = Extract<NonNullable<CallOptions['tools']>[number], { type: 'function' }>

/** A request in the AI SDK's terms, which are the same for every provider. */
export function callOptionsOf(request: ModelRequest): CallOptions {
  const { system, messages, tools, responseSchema } = fittedRequest(request)
  const prompt: LanguageModelV3Message[] = system.trim() ? [{ role: 'system', content: system }] : []
  for (const message of messages.map(sdkMessage)) {
    const previous = prompt.at(-1)
    // Gemini wants all the results of one reply's calls in one turn.
    if (message.role === 'tool' && previous?.role === 'tool') previous.content.push(...message.content)
    else prompt.push(message)
  }
  const functions = tools.map(({ name, description, parameters }): FunctionTool => ({
    type: 'function',
    name,
    description,
    inputSchema: { type: 'object', properties: {}, ...parameters },
  }))
  return {
    prompt,
    tools: functions.length > 0 ? functions : undefined,
    responseFormat: responseSchema && { type: 'json', schema: responseSchema },
  }
}

function sdkMessage(message: Message): LanguageModelV3Message {
  switch (message.role) {
    case 'user':
      return { role: 'user', content: [{ type: 'text', text: message.text }] }
    case 'assistant':
      return { role: 'assistant', content: message.parts.map(sdkPart) }
    case 'tool': {
      const { callId: toolCallId, name: toolName, text: value, isError } = message
      const output = { type: isError ? 'error-text' : 'text', value } as const
      return { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] }
    }
  }
}

function sdkPart(part: ReplyPart) {
  const providerOptions = part.providerData
  return part.type === 'tool-call'
    ? { type: part.type, toolCallId: part.id, toolName: part.name, input: part.input, providerOptions }
    : { type: part.type, text: part.text, providerOptions }
}
