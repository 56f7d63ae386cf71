import { fromDataUrl } from './images.js'
import { type Content, halves, textIn, topLevelFaults, type Wire } from './wire.js'

interface Body {
  tools?: { function: { name: string; parameters: object } }[]
  stream_options?: { include_usage?: boolean }
  messages: {
    role: 'system' | 'developer' | 'user' | 'assistant' | 'tool'
    content: Content
    tool_call_id?: string
    tool_calls?: { id: string; function: { name: string; arguments: string } }[]
  }[]
}

export const openaiError = (status: number, message: string) => ({
  error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code: null },
})

export const openaiChat: Wire<Body> = {
  image: ({ type, image_url }: { type?: string; image_url: { url: string } }) =>
    type === 'image_url' && fromDataUrl(image_url.url),
  imagesInResults: /^$/,

  read: ({ messages, tools = [] }) => ({
    system: textIn(messages.find(({ role }) => role === 'system' || role === 'developer')?.content),
    tools: tools.map((tool) => tool.function.name),
    messages: messages.flatMap(({ role, content, tool_calls, tool_call_id }) => {
      if (role === 'system' || role === 'developer') return []
      const calls = tool_calls?.map(({ function: f }) => ({ name: f.name, input: JSON.parse(f.arguments) }))
      const callIds = tool_calls?.map(({ id }) => id)
      return { role, text: textIn(content), calls, callIds, resultOf: tool_call_id }
    }),
  }),

  *faults({ messages, tools }) {
    if (tools?.length === 0) yield "Invalid 'tools': empty array"
    yield* topLevelFaults(tools?.map((tool) => tool.function.parameters) ?? [])
    // OpenAI takes this, but the chat templates of some local models do not.
    if (messages.some(({ role }, index) => role !== 'tool' && role === messages[index - 1]?.role)) {
      yield 'Conversation roles must alternate'
    }
    for (const { content, tool_calls } of messages) {
      if (content == null && !tool_calls) yield "Invalid value for 'content': expected a string, got null"
      if (tool_calls?.length === 0) yield "Invalid 'tool_calls': empty array"
      for (const { id } of tool_calls ?? []) if (!id || id.length > 40) yield `Invalid tool call id: ${id}`
    }
  },

  *events({ model, thinking, chunks, calls, atLimit, unfinished, finishReason, tokens }, body) {
    const head = { id: 'chatcmpl-scripted', object: 'chat.completion.chunk', created: 0, model }
    const chunk = (delta: object, finish_reason: string | null = null) => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    })
    yield chunk({ role: 'assistant', content: '' })
    if (thinking) yield chunk({ reasoning_content: thinking })
    for (const content of chunks) yield chunk({ content })
    if (unfinished) return
    for (const [index, { id, name, json }] of calls.entries()) {
      yield chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] })
      for (const half of halves(json)) yield chunk({ tool_calls: [{ index, function: { arguments: half } }] })
    }
    yield chunk({}, finishReason ?? (atLimit ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop'))
    const usage = {
      prompt_tokens: tokens.input,
      completion_tokens: tokens.output,
      total_tokens: tokens.input + tokens.output,
      prompt_tokens_details: { cached_tokens: tokens.cached ?? 0 },
    }
    if (body.stream_options?.include_usage) yield { ...head, choices: [], usage }
    yield '[DONE]'
  },

  error: openaiError,
}
