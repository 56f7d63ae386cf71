import { type Content, halves, sign, textIn, topLevelFaults, type Wire, type WireMessage } from './wire.js'

type Block = { cache_control?: object } & (
  | { type: 'text'; text: string }
  | { type: 'image' }
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'redacted_thinking'; data: string }
  | { type: 'tool_use'; id: string; name: string; input: Record<string, unknown> }
  | { type: 'tool_result'; tool_use_id: string; content: Content; is_error?: boolean }
)

interface Body {
  max_tokens?: number
  thinking?: { type?: string; block_binding?: { prefix_mismatch_behavior: string } }
  system?: Extract<Block, { type: 'text' }>[]
  tools?: { name: string; cache_control?: object; input_schema: { type?: string } }[]
  messages: { role: 'user' | 'assistant'; content: Block[] }[]
}

/** As a reply's `thinking`, it gives a redacted block. */
export const REDACTED = '[redacted]'

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
}

function assistantMessage(content: Block[]): WireMessage {
  const uses = content.filter((block) => block.type === 'tool_use')
  return {
    role: 'assistant',
    text: textIn(content.filter((block) => block.type === 'text')),
    calls: uses.map(({ name, input }) => ({ name, input })),
    callIds: uses.map(({ id }) => id),
  }
}

const userMessage = (block: Block): WireMessage =>
  block.type === 'tool_result'
    ? { role: 'tool', text: textIn(block.content), resultOf: block.tool_use_id }
    : { role: 'user', text: block.type === 'text' ? block.text : '' }

function* blockFaults(block: Block, model: string) {
  if (block.type === 'text' && !block.text.trim()) yield 'text content blocks must be non-empty'
  if (block.type === 'tool_use' && !/^[\w-]+$/.test(block.id)) yield `Invalid tool_use.id: ${block.id}`
  if (block.type === 'tool_result' && block.is_error && !textIn(block.content)) {
    yield 'tool_result: content cannot be empty if `is_error` is true'
  }
  if (block.type === 'thinking' && block.signature.split('.')[0] !== sign(model, block.thinking)) {
    yield 'Invalid `signature` in `thinking` block'
  }
  if (block.type === 'redacted_thinking' && block.data !== sign(model, REDACTED)) {
    yield 'Invalid `data` in `redacted_thinking` block'
  }
}

/** These models always think, and their signatures also cover the request before the block. */
const BINDS_THINKING = /claude-(sonnet|opus)-5-5|claude-fable-5-[12]/

const signPrefix = (model: string, { system, tools, messages }: Body, length: number) =>
  sign(
    model,
    JSON.stringify([system, tools, messages.slice(0, length)], (key, value) =>
      key === 'cache_control' ? undefined : value,
    ),
  )

function* bindingFaults(body: Body, model: string, betas = '') {
  const { type = 'adaptive', block_binding: binding } = body.thinking ?? {}
  if (!BINDS_THINKING.test(model)) return
  if (type !== 'adaptive') yield `thinking.type.${type} is not supported for this model`
  if (binding && !betas.includes('thinking-binding-controls'))
    yield 'block_binding: Extra inputs are not permitted'
  if (binding?.prefix_mismatch_behavior === 'drop_block') return
  for (const [index, { content }] of body.messages.entries())
    for (const block of content)
      if (block.type === 'thinking' && block.signature.split('.')[1] !== signPrefix(model, body, index))
        yield 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.'
}

export const anthropic: Wire<Body> = {
  image: ({ type, source }: { type?: string; source: { media_type: string; data: string } }) =>
    type === 'image' && { mediaType: source.media_type, data: source.data },
  imagesInResults: /./,

  read: ({ system, tools = [], messages }) => ({
    system: textIn(system),
    tools: tools.map(({ name }) => name),
    messages: messages.flatMap(({ role, content }) =>
      role === 'assistant'
        ? assistantMessage(content)
        : content.filter(({ type }) => type !== 'image').map(userMessage),
    ),
  }),

  *faults(body, model, headers) {
    const { max_tokens, system = [], tools = [], messages } = body
    const blocks = [...system, ...messages.flatMap(({ content }) => content)]
    const markers = [...tools, ...blocks].filter((block) => block.cache_control).length
    if (!max_tokens) yield 'max_tokens: Field required'
    if (markers > 4) yield `A maximum of 4 blocks with cache_control may be provided. Found ${markers}.`
    if (messages.some(({ content }) => content.length === 0)) yield 'all messages must have non-empty content'
    if (messages[0]?.role !== 'user') yield 'The first message must use the "user" role'
    if (messages.some(({ role }, index) => role === messages[index - 1]?.role)) yield 'roles must alternate'
    if (tools.length === 0 && blocks.some(({ type }) => type === 'tool_use')) {
      yield 'Requests which include `tool_use` or `tool_result` blocks must define `tools`'
    }
    if (messages.some(({ content }) => content.at(-1)?.type.endsWith('thinking'))) {
      yield 'The final block in an assistant message cannot be `thinking`'
    }
    if (messages.at(-1)?.role === 'assistant') yield 'The conversation must end with a user message'
    if (tools.some((tool) => tool.input_schema.type !== 'object')) yield "input_schema.type must be 'object'"
    for (const block of blocks) yield* blockFaults(block, model)
    yield* topLevelFaults(tools.map((tool) => tool.input_schema))
    yield* bindingFaults(body, model, headers['anthropic-beta']?.toString())
  },

  *events({ model, thinking, chunks, calls, atLimit, unfinished, finishReason, tokens }, body) {
    let index = 0
    const start = (content_block: object) => ({ type: 'content_block_start', index, content_block })
    const delta = (delta: object) => ({ type: 'content_block_delta', index, delta })
    const stop = () => ({ type: 'content_block_stop', index: index++ })
    const { input, output, cached = 0 } = tokens
    const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 1 }

    yield { type: 'message_start', message: { id: 'msg_scripted', role: 'assistant', model, usage } }
    yield { type: 'ping' }
    if (thinking === REDACTED) {
      yield start({ type: 'redacted_thinking', data: sign(model, REDACTED) })
      yield stop()
    } else if (thinking !== undefined) {
      yield start({ type: 'thinking', thinking: '' })
      for (const half of halves(thinking)) yield delta({ type: 'thinking_delta', thinking: half })
      const binding = BINDS_THINKING.test(model) ? `.${signPrefix(model, body, body.messages.length)}` : ''
      yield delta({ type: 'signature_delta', signature: sign(model, thinking) + binding })
      yield stop()
    }
    if (chunks.length > 0) {
      yield start({ type: 'text', text: '' })
      for (const text of chunks) yield delta({ type: 'text_delta', text })
      if (unfinished) return
      yield stop()
    }
    for (const { id, name, json } of calls) {
      yield start({ type: 'tool_use', id, name, input: {} })
      for (const partial_json of halves(json)) yield delta({ type: 'input_json_delta', partial_json })
      yield stop()
    }
    const stop_reason = finishReason ?? (atLimit ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn')
    yield { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: output } }
    yield { type: 'message_stop' }
  },

  error: (status, message) => ({
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? 'api_error', message },
  }),
}
