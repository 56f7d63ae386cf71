import { crc32 } from 'node:zlib'
import { halves, sign, textIn, type Wire, type WireMessage } from './wire.js'

interface Block {
  text?: string
  cachePoint?: object
  image?: { format: string; source: { bytes: string } }
  reasoningContent?: { reasoningText: { text: string; signature: string } }
  toolUse?: { toolUseId: string; name: string; input: Record<string, unknown> }
  toolResult?: { toolUseId: string; content: { text: string }[] }
}

interface Body {
  system?: Block[]
  toolConfig?: { tools: { toolSpec: { name: string } }[] }
  messages: { role: 'user' | 'assistant'; content: Block[] }[]
}

function messagesIn({ role, content }: Body['messages'][number]): WireMessage[] {
  const uses = content.flatMap(({ toolUse }) => toolUse ?? [])
  if (role === 'assistant') {
    const calls = uses.map(({ name, input }) => ({ name, input }))
    return [{ role, text: textIn(content), calls, callIds: uses.map(({ toolUseId }) => toolUseId) }]
  }
  return content
    .filter(({ cachePoint, image }) => !cachePoint && !image)
    .map(({ text = '', toolResult: result }) =>
      result ? { role: 'tool', text: textIn(result.content), resultOf: result.toolUseId } : { role, text },
    )
}

function uint32(value: number) {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32BE(value)
  return bytes
}

/** One message of AWS's binary event stream. */
function frame({ type, ...payload }: Record<string, unknown>) {
  const header = ([name, value]: string[]) =>
    Buffer.concat([
      Buffer.of(name.length),
      Buffer.from(name),
      Buffer.of(7, 0, value.length),
      Buffer.from(value),
    ])
  const headers = Buffer.concat(
    Object.entries({ ':message-type': 'event', ':event-type': `${type}` }).map(header),
  )
  const body = Buffer.from(JSON.stringify(payload))
  const prelude = Buffer.concat([uint32(16 + headers.length + body.length), uint32(headers.length)])
  const message = Buffer.concat([prelude, uint32(crc32(prelude)), headers, body])
  return Buffer.concat([message, uint32(crc32(message))])
}

export const bedrock: Wire<Body> = {
  image: ({ image }: Block) => image && { mediaType: `image/${image.format}`, data: image.source.bytes },
  imagesInResults: /claude|nova/,

  frame,

  read: ({ system, toolConfig, messages }) => ({
    system: textIn(system),
    tools: toolConfig?.tools.map(({ toolSpec }) => toolSpec.name) ?? [],
    messages: messages.flatMap(messagesIn),
  }),

  *faults({ system = [], toolConfig, messages }, model) {
    const blocks = [...system, ...messages.flatMap(({ content }) => content)]
    const points = blocks.filter(({ cachePoint }) => cachePoint).length
    if (points > (/claude|nova/.test(model) ? 4 : 0)) yield 'Your request did not allow prompt caching'
    if (messages.some(({ role }, index) => role !== (index % 2 ? 'assistant' : 'user')))
      yield 'A conversation must start with a user message, and alternate between user and assistant roles'
    if (!toolConfig && blocks.some(({ toolUse }) => toolUse))
      yield 'The toolConfig field must be defined when using toolUse and toolResult content blocks'
    if (blocks.some(({ text }) => text?.trim() === ''))
      yield 'The text field in the ContentBlock object is blank'
    for (const { text, signature } of blocks.flatMap((block) => block.reasoningContent?.reasoningText ?? []))
      if (signature !== sign(model, text)) yield 'Invalid `signature` in `thinking` block'
  },

  *events({ model, thinking, chunks, calls, atLimit, unfinished, finishReason, tokens }) {
    let contentBlockIndex = 0
    const delta = (delta: object) => ({ type: 'contentBlockDelta', contentBlockIndex, delta })
    const stop = () => ({ type: 'contentBlockStop', contentBlockIndex: contentBlockIndex++ })
    yield { type: 'messageStart', role: 'assistant' }
    if (thinking) {
      yield delta({ reasoningContent: { text: thinking } })
      yield delta({ reasoningContent: { signature: sign(model, thinking) } })
      yield stop()
    }
    for (const text of chunks) yield delta({ text })
    if (unfinished) return
    if (chunks.length > 0) yield stop()
    for (const { id: toolUseId, name, json } of calls) {
      yield { type: 'contentBlockStart', contentBlockIndex, start: { toolUse: { toolUseId, name } } }
      for (const input of halves(json)) yield delta({ toolUse: { input } })
      yield stop()
    }
    const stopReason = finishReason ?? (atLimit ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn')
    yield { type: 'messageStop', stopReason }
    const { input, output, cached = 0 } = tokens
    yield {
      type: 'metadata',
      usage: { inputTokens: input - cached, outputTokens: output, cacheReadInputTokens: cached },
    }
  },

  error: (status, message) => ({ ...(status === 500 && { type: 'internalServerException' }), message }),
}
