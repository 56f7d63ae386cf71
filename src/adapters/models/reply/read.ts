import type { LanguageModelV2StreamPart, LanguageModelV3StreamPart } from '@ai-sdk/provider'
import type { ModelReply, ReplyPart, TokenCounts, ToolCall } from '../../../domain/agent/messages.js'
import { argumentsIn } from './arguments.js'
import { ENDLESS, MAX_REPLY_CHARS, endingOf, INCOMPLETE, type Ending } from './finish.js'

export type ReplyEvent = LanguageModelV3StreamPart | LanguageModelV2StreamPart
export type ReplyEvents = AsyncIterable<ReplyEvent> | ReplyEvent[]
export type FinishEvent = Extract<ReplyEvent, { type: 'finish' }>

/** A reply as the server gave it, before the rules. */
export type RawReply = Omit<ModelReply, 'finish'> & { ending: Ending }

/** A reply part that is still streaming. For a tool call, `text` holds the arguments' JSON. */
interface PartialPart {
  type: ReplyPart['type']
  id: string
  name: string
  text: string
  providerData?: ReplyPart['providerData']
}

/** Collects the events of one reply. Throws on an error event, or if the stream ends early. */
export async function readReply(
  events: ReplyEvents,
  onEvent: (event: ReplyEvent) => void,
): Promise<RawReply> {
  const partials: PartialPart[] = []
  const open = new Map<string, PartialPart>()

  function partialFor(
    type: PartialPart['type'],
    id: string,
    metadata: Record<string, object> = {},
  ): PartialPart {
    let partial = open.get(`${type} ${id}`)
    if (!partial) {
      partial = { type, id, name: '', text: '' }
      open.set(`${type} ${id}`, partial)
      partials.push(partial)
    }
    for (const [provider, fields] of Object.entries(metadata)) {
      // A JSON round trip drops undefined fields, as storing the reply will.
      const stored = JSON.parse(JSON.stringify(fields)) as object
      partial.providerData ??= {}
      partial.providerData[provider] = { ...partial.providerData[provider], ...stored }
    }
    return partial
  }

  let finishEvent: FinishEvent | undefined
  let length = 0
  for await (const event of events) {
    if ('delta' in event && (length += event.delta.length) > MAX_REPLY_CHARS) throw new Error(ENDLESS)
    onEvent(event)
    switch (event.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = event.type.startsWith('text') ? 'text' : 'reasoning'
        partialFor(type, event.id, event.providerMetadata).text += 'delta' in event ? event.delta : ''
        if (event.type.endsWith('-end')) open.delete(`${type} ${event.id}`)
        break
      }
      // A call that is cut at the output limit may never get its `tool-call` event.
      case 'tool-input-start':
        if (!event.providerExecuted) partialFor('tool-call', event.id).name = event.toolName
        break
      case 'tool-input-delta': {
        const partial = open.get(`tool-call ${event.id}`)
        if (partial) partial.text += event.delta
        break
      }
      case 'tool-call': {
        if (event.providerExecuted) break
        const partial = partialFor('tool-call', event.toolCallId, event.providerMetadata)
        partial.name = event.toolName
        partial.text = event.input
        open.delete(`tool-call ${event.toolCallId}`)
        break
      }
      case 'finish':
        finishEvent = event
        break
      case 'error':
        throw event.error
      default:
    }
  }
  if (!finishEvent) throw new Error(INCOMPLETE)

  const ending = endingOf(finishEvent.finishReason)
  const parts = partials
    .filter(({ type, text, providerData }) => type === 'tool-call' || text !== '' || providerData)
    .map((partial, index, all) => partOf(partial, ending === 'length' && index === all.length - 1))
  return { parts, ending, tokens: tokensOf(finishEvent.usage) }
}

function partOf({ type, id, name, text, providerData }: PartialPart, atLimit: boolean): ReplyPart {
  const data = providerData && { providerData }
  return type === 'tool-call'
    ? { type, id, name, ...readArguments(text, atLimit), ...data }
    : { type, text, ...data }
}

function readArguments(text: string, atLimit: boolean): Pick<ToolCall, 'input' | 'unreadable'> {
  const input = argumentsIn(text)
  // A call that is cut before its first argument looks like a call that has none.
  if (input && !(atLimit && Object.keys(input).length === 0)) return { input }
  const problem = atLimit ? 'were cut off at the output limit' : 'are not a valid JSON object'
  return { input: {}, unreadable: `The arguments ${problem}.` }
}

function tokensOf(usage: FinishEvent['usage']): TokenCounts {
  const { inputTokens: input, outputTokens: output } = usage
  const cacheRead = 'cachedInputTokens' in usage ? usage.cachedInputTokens : undefined
  const counts = typeof input === 'object' ? input : { total: input, cacheRead, cacheWrite: 0 }
  return {
    inputTokens: counts.total ?? 0,
    outputTokens: (typeof output === 'object' ? output.total : output) ?? 0,
    cacheReadTokens: counts.cacheRead ?? 0,
    cacheWriteTokens: counts.cacheWrite ?? 0,
  }
}
