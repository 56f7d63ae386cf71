/** Changes to a request that only some servers need. Each is tried once, after a refusal that it may mend. */
import { withOmitted } from '../../../domain/agent/images.js'
import type { Message, ModelRequest, ReplyPart } from '../../../domain/agent/messages.js'
import { NO_VISION } from '../failures.js'
import { COMMON_LEVEL } from './effort.js'

export type Outgoing = ModelRequest & { hidesReasoning?: true }

export interface Fallback {
  source: string
  /** The errors that it may mend. With none, any refusal. */
  wording?: RegExp
  /** Also tried after a 500, which is how llama.cpp reports an exception in a chat template. */
  afterServerError?: true
  /** The refusal was about this one request, so later ones start without the change. */
  isOneOff?: true
  apply: (request: Outgoing) => Outgoing
}

const withParts = (request: Outgoing, change: (parts: ReplyPart[]) => ReplyPart[]): Outgoing => ({
  ...request,
  messages: request.messages.map((message) =>
    message.role === 'assistant' ? { ...message, parts: change(message.parts) } : message,
  ),
})

const withoutPastReasoning = (request: Outgoing): Outgoing =>
  withParts(request, (parts) => parts.filter(({ type }) => type !== 'reasoning'))

const EMPTY_REASONING: ReplyPart = {
  type: 'reasoning',
  text: '',
  providerData: { chat: { field: 'reasoning_content' } },
}

const BRIDGE: Message = {
  role: 'assistant',
  model: '',
  parts: [{ type: 'text', text: 'I have the result.' }],
}

const withBridges = ({ messages, ...request }: Outgoing): Outgoing => ({
  ...request,
  messages: messages.flatMap((message, index) =>
    message.role === 'user' && messages[index - 1]?.role === 'tool' && request.tools.length > 0
      ? [BRIDGE, message]
      : [message],
  ),
})

function withNineCharacterIds(request: Outgoing): Outgoing {
  const ids = new Map<string, string>()
  const short = (id: string) => {
    if (!ids.has(id)) ids.set(id, /^[a-z\d]{9}$/i.test(id) ? id : `c${String(ids.size).padStart(8, '0')}`)
    return ids.get(id) ?? id
  }
  const { messages } = withParts(request, (parts) =>
    parts.map((part) => (part.type === 'tool-call' ? { ...part, id: short(part.id) } : part)),
  )
  return {
    ...request,
    messages: messages.map((each) => (each.role === 'tool' ? { ...each, callId: short(each.callId) } : each)),
  }
}

function withSchemaInPrompt({ responseSchema, ...request }: Outgoing): Outgoing {
  if (!responseSchema) return request
  const instruction = `Reply with only JSON that follows this JSON Schema:\n${JSON.stringify(responseSchema)}`
  return { ...request, system: `${request.system}\n\n${instruction}`.trimStart() }
}

const ABOUT_EFFORT = /reasoning(?!_content|_details)|think|effort/i

/** In the order in which they are tried. */
export const FALLBACKS = {
  noImages: {
    source: 'A model with no vision. OpenRouter: "No endpoints found that support image input"',
    wording: NO_VISION,
    apply: (request) => ({ ...request, messages: withOmitted(request.messages, () => 'noVision') }),
  },
  unboundThinking: {
    source:
      'Claude on Bedrock or behind a gateway, after a compaction: "The block is bound to a different conversation"',
    wording: /bound to a different conversation/i,
    isOneOff: true,
    apply: withoutPastReasoning,
  },
  emptyReasoning: {
    source:
      'DeepSeek and Kimi want `reasoning_content` also on turns that had none, or that another model made',
    wording: /^(?=.*reasoning_content)(?=.*(missing|passed back|required))/is,
    apply: (request) => withParts(request, (parts) => [EMPTY_REASONING, ...parts]),
  },
  noPastReasoning: {
    source: 'Groq and Cerebras: "property \'reasoning_content\' is unsupported"',
    wording: /reasoning_content|reasoning_details|messages\W.*reasoning/i,
    apply: withoutPastReasoning,
  },
  shortIds: {
    source: 'Mistral: "Tool call id was … but must be a-z, A-Z, 0-9, with a length of 9"',
    wording: /tool.call.id.*(length of 9|length 9)/is,
    afterServerError: true,
    apply: withNineCharacterIds,
  },
  hiddenReasoning: {
    source: 'OpenAI: "Your organization must be verified to generate reasoning summaries"',
    wording: /reasoning.summar/i,
    apply: (request) => (request.effort ? { ...request, hidesReasoning: true } : request),
  },
  commonEffort: {
    source: 'Most models have only low, medium and high. Ollama: "invalid reasoning value"',
    wording: ABOUT_EFFORT,
    apply: (request) => (request.effort ? { ...request, effort: COMMON_LEVEL[request.effort] } : request),
  },
  noEffort: {
    source: 'Ollama: "does not support thinking". OpenAI: "Unsupported parameter: \'reasoning_effort\'"',
    wording: ABOUT_EFFORT,
    apply: ({ effort, ...request }) => request,
  },
  bridge: {
    source: "Mistral's API and templates, and Llama on Bedrock: \"Unexpected role 'user' after role 'tool'\"",
    afterServerError: true,
    apply: withBridges,
  },
  schemaInPrompt: {
    source: 'Servers with no constrained decoding refuse `response_format`, and others refuse some schemas',
    isOneOff: true,
    apply: withSchemaInPrompt,
  },
} satisfies Record<string, Fallback>

export type FallbackName = keyof typeof FALLBACKS
