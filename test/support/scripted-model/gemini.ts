import { sign, textIn, type Wire, type WireMessage } from './wire.js'

interface Part {
  text?: string
  thought?: boolean
  inlineData?: { mimeType: string; data: string }
  thoughtSignature?: string
  functionCall?: { id?: string; name: string; args: Record<string, unknown> }
  functionResponse?: {
    id?: string
    name: string
    response: { content?: string; output?: string; error?: string }
  }
}

interface Body {
  systemInstruction?: { parts: Part[] }
  tools?: { functionDeclarations: { name: string }[] }[]
  contents: { role: 'user' | 'model'; parts: Part[] }[]
}

/** What Google documents for a call that the model did not make. */
const UNSIGNED = 'skip_thought_signature_validator'

const STATUSES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
}

const callsIn = (parts: Part[] = []) => parts.flatMap(({ functionCall }) => functionCall ?? [])

/** The AI SDK sends `content`, and gemini-cli the others. */
const textOf = ({ content, output, error }: NonNullable<Part['functionResponse']>['response']) =>
  content ?? output ?? error ?? ''

/** A reply that is not streamed. */
export const wholeReply = (text = '') => ({
  candidates: [{ index: 0, content: { role: 'model', parts: [{ text }] }, finishReason: 'STOP' }],
})

// Results pair with calls by their place, so that stands in for an id.
function messagesIn({ role, parts }: Body['contents'][number], turn: number): WireMessage[] {
  if (role === 'user') {
    return parts
      .filter(({ inlineData }) => !inlineData)
      .map(({ text = '', functionResponse: result }, index) =>
        result
          ? { role: 'tool', text: textOf(result.response), resultOf: `${turn - 1}.${index}` }
          : { role: 'user', text },
      )
  }
  const calls = callsIn(parts).map(({ name, args }) => ({ name, input: args }))
  const text = textIn(parts.filter(({ thought }) => !thought))
  return [{ role: 'assistant', text, calls, callIds: calls.map((_, index) => `${turn}.${index}`) }]
}

function parseArguments(json: string) {
  try {
    return json.startsWith('{') ? JSON.parse(json) : undefined
  } catch {
    return undefined
  }
}

export const gemini: Wire<Body> = {
  image: ({ inlineData }: Part) => inlineData && { mediaType: inlineData.mimeType, data: inlineData.data },
  imagesInResults: /gemini-3/,

  read: ({ systemInstruction, tools = [], contents }) => ({
    system: textIn(systemInstruction?.parts),
    tools: tools.flatMap((tool) => tool.functionDeclarations.map(({ name }) => name)),
    messages: contents.flatMap(messagesIn),
  }),

  *faults({ contents }, model) {
    const turnStart = contents.findLastIndex(({ role, parts }) => role === 'user' && textIn(parts))
    for (const [index, { parts }] of contents.entries()) {
      const results = parts.filter(({ functionResponse }) => functionResponse)
      if (results.length !== callsIn(contents[index - 1]?.parts).length) {
        yield 'The number of function response parts must equal the number of function call parts'
      }
      if (callsIn(parts).length > 0 && contents[index - 1]?.role !== 'user') {
        yield 'A function call turn must come immediately after a user turn or a function response turn'
      }
      if (parts.length === 0) yield 'contents.parts must not be empty'
      if (parts.some(({ text, thoughtSignature }) => text === '' && !thoughtSignature)) {
        yield 'Unable to submit request because it must have a text parameter'
      }
      // Of calls made together, only the first is signed.
      const { functionCall, thoughtSignature } = parts.find((part) => part.functionCall) ?? {}
      if (!functionCall || thoughtSignature === UNSIGNED) continue
      if (thoughtSignature && thoughtSignature !== sign(model, functionCall.name)) {
        yield 'Corrupted thought signature'
      }
      if (!thoughtSignature && index > turnStart) yield 'Function call is missing a thought_signature'
    }
  },

  *events({ model, thinking, chunks, calls, atLimit, unfinished, finishReason, tokens }) {
    const chunk = (parts: Part[], finishReason?: string) => ({
      candidates: [{ index: 0, content: { role: 'model', parts }, finishReason }],
      modelVersion: model,
    })
    if (thinking) yield chunk([{ text: thinking, thought: true }])
    for (const text of chunks) yield chunk([{ text }])
    if (unfinished) return
    // Gemini parses arguments itself, and withholds a call that it cannot read.
    const readable = calls.filter(({ json }) => parseArguments(json))
    const parts = readable.map(({ name, json }, index) => ({
      functionCall: { name, args: parseArguments(json) },
      thoughtSignature: index === 0 ? sign(model, name) : undefined,
    }))
    const ending = readable.length < calls.length ? 'MALFORMED_FUNCTION_CALL' : 'STOP'
    yield {
      ...chunk(parts, finishReason ?? (atLimit ? 'MAX_TOKENS' : ending)),
      usageMetadata: {
        promptTokenCount: tokens.input,
        candidatesTokenCount: tokens.output,
        cachedContentTokenCount: tokens.cached,
      },
    }
  },

  error: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? 'INTERNAL' } }),
}
