import { fromDataUrl } from './images.js'
import { openaiError } from './openai-chat.js'
import { type Content, halves, sign, textIn, type Wire, type WireMessage } from './wire.js'

type Item =
  | { type?: 'message'; role: 'system' | 'developer' | 'user' | 'assistant'; content: Content }
  | { type: 'function_call'; call_id: string; name: string; arguments: string }
  | { type: 'function_call_output'; call_id: string; output: Content }
  | { type: 'reasoning'; id: string; encrypted_content?: string; summary: { text: string }[] }
  | { type: 'item_reference'; id: string }

interface Body {
  input: Item[]
  include?: string[]
  tools?: { name: string }[]
}

export const openaiResponses: Wire<Body> = {
  image: ({ type, image_url }: { type?: string; image_url: string }) =>
    type === 'input_image' && fromDataUrl(image_url),
  imagesInResults: /./,

  read({ input, tools = [] }) {
    let system = ''
    const messages: WireMessage[] = []
    for (const item of input) {
      if (item.type === 'function_call') {
        if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', text: '' })
        const reply = messages.at(-1)!
        reply.calls = [...(reply.calls ?? []), { name: item.name, input: JSON.parse(item.arguments) }]
        reply.callIds = [...(reply.callIds ?? []), item.call_id]
      } else if (item.type === 'function_call_output') {
        messages.push({ role: 'tool', text: textIn(item.output), resultOf: item.call_id })
      } else if ('role' in item) {
        if (item.role === 'system' || item.role === 'developer') system += textIn(item.content)
        else messages.push({ role: item.role, text: textIn(item.content) })
      }
    }
    return { system, messages, tools: tools.map(({ name }) => name) }
  },

  // This server stores nothing, as for an organisation with zero data retention.
  *faults({ input }, model) {
    for (const [index, item] of input.entries()) {
      const next = input[index + 1]
      if (item.type === 'reasoning' && (!next || ('role' in next && next.role !== 'assistant'))) {
        yield `Item '${item.id}' of type 'reasoning' was provided without its required following item`
      }
      if (item.type === 'item_reference') yield `Item with id '${item.id}' not found`
      if (item.type === 'function_call' && item.call_id.length > 64) yield `Invalid call_id: ${item.call_id}`
      if (item.type === 'reasoning' && item.encrypted_content !== sign(model, textIn(item.summary))) {
        yield `The encrypted content for item ${item.id} could not be verified`
      }
    }
  },

  *events({ model, thinking, chunks, calls, atLimit, unfinished, tokens }, body) {
    const response = { id: 'resp_scripted', created_at: 0, model }
    const suffix = body.input.length
    let output_index = 0
    const added = (item: object) => ({ type: 'response.output_item.added', output_index, item })
    const done = (item: object) => ({ type: 'response.output_item.done', output_index: output_index++, item })

    yield { type: 'response.created', response }
    if (thinking) {
      const item = { type: 'reasoning', id: `rs_${suffix}` }
      const summary = { item_id: item.id, output_index, summary_index: 0 }
      const encrypt = body.include?.includes('reasoning.encrypted_content')
      yield added(item)
      yield { type: 'response.reasoning_summary_part.added', ...summary }
      yield { type: 'response.reasoning_summary_text.delta', ...summary, delta: thinking }
      yield { type: 'response.reasoning_summary_part.done', ...summary }
      yield done({ ...item, encrypted_content: encrypt ? sign(model, thinking) : null })
    }
    if (chunks.length > 0) {
      const item = { type: 'message', id: `msg_${suffix}`, role: 'assistant' }
      yield added(item)
      for (const delta of chunks) {
        yield { type: 'response.output_text.delta', item_id: item.id, output_index, content_index: 0, delta }
      }
      if (unfinished) return
      yield done({ ...item, content: [{ type: 'output_text', text: chunks.join(''), annotations: [] }] })
    }
    for (const { id, name, json } of calls) {
      const item = { type: 'function_call', id: `fc_${id}`, call_id: id, name }
      yield added({ ...item, arguments: '', status: 'in_progress' })
      for (const delta of halves(json)) {
        yield { type: 'response.function_call_arguments.delta', item_id: item.id, output_index, delta }
      }
      yield done({ ...item, arguments: json, status: atLimit ? 'incomplete' : 'completed' })
    }
    const usage = {
      input_tokens: tokens.input,
      output_tokens: tokens.output,
      input_tokens_details: { cached_tokens: tokens.cached ?? 0 },
    }
    yield {
      type: atLimit ? 'response.incomplete' : 'response.completed',
      response: { ...response, usage, incomplete_details: atLimit ? { reason: 'max_output_tokens' } : null },
    }
  },

  error: openaiError,
}
