import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3ToolResultOutput,
} from '@ai-sdk/provider'
import { imagesIn } from '../../../domain/agent/images.js'
import type { Message, ModelRequest, ReplyPart } from '../../../domain/agent/messages.js'
import { fittedRequest } from './rules.js'

export type CallOptions = LanguageModelV3CallOptions
export type FunctionTool = Extract<NonNullable<CallOptions['tools']>[number], { type: 'function' }>

/** The base64 of a request's images, by hash. */
export type ImageData = ReadonlyMap<string, string>

/** A request in the AI SDK's terms, which are the same for every provider. */
export function callOptionsOf(request: ModelRequest, imageData?: ImageData): CallOptions {
  const { system, messages, tools, responseSchema } = fittedRequest(request)
  const prompt: LanguageModelV3Message[] = system.trim() ? [{ role: 'system', content: system }] : []
  for (const message of messages.map((each) => sdkMessage(each, imageData))) {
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

function sdkMessage(message: Message, imageData: ImageData | undefined): LanguageModelV3Message {
  const images = imagesIn([message]).map(({ hash, mediaType }) => ({
    mediaType,
    data: imageData?.get(hash) ?? '',
  }))
  switch (message.role) {
    case 'user':
      return {
        role: 'user',
        content: [
          { type: 'text', text: message.text },
          ...images.map((image) => ({ type: 'file' as const, ...image })),
        ],
      }
    case 'assistant':
      return { role: 'assistant', content: message.parts.map(sdkPart) }
    case 'tool': {
      const { callId: toolCallId, name: toolName, text: value, isError } = message
      const parts = images.map((image) => ({ type: 'image-data' as const, ...image }))
      const output: LanguageModelV3ToolResultOutput =
        parts.length > 0
          ? { type: 'content', value: [{ type: 'text', text: value }, ...parts] }
          : { type: isError ? 'error-text' : 'text', value }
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
