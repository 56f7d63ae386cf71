import type { ReplyEvent, ReplyEvents } from './read.js'

// White space is bounded, since a model can get stuck on it, and what is held is read again with each chunk.
const OPENING = /^\s{0,1000}<(think|thinking)>/
const MAY_STILL_OPEN = /^\s{0,1000}(<[a-z]{0,8})?$/

/**
 * Turns a block such as `<think>…</think>` at the start of a reply into reasoning, as it streams. The AI SDK's
 * middleware for this also takes such tags out of the middle of an answer, where they are text.
 */
export async function* withThinkTagsAsReasoning(events: ReplyEvents): AsyncGenerator<ReplyEvent> {
  let held = ''
  let textId = ''
  let tag: string | undefined
  let isPast = false

  function* release(length: number): Generator<ReplyEvent> {
    const delta = held.slice(0, length)
    held = held.slice(length)
    if (tag === undefined || isPast) yield { type: 'text-delta', id: textId, delta }
    else yield { type: 'reasoning-delta', id: 'tagged', delta, providerMetadata: { chat: { tag } } }
  }

  for await (const event of events) {
    if (isPast || event.type !== 'text-delta' || event.providerMetadata) {
      if (held && event.type !== 'raw') yield* release(held.length)
      yield event
      continue
    }
    held += event.delta
    textId = event.id
    if (tag === undefined) {
      if (MAY_STILL_OPEN.test(held)) continue
      tag = OPENING.exec(held)?.[1]
      isPast = tag === undefined
      held = held.replace(OPENING, '')
    }
    if (tag !== undefined) {
      const closing = `</${tag}>`
      const end = held.indexOf(closing)
      // The closing tag may be split between chunks.
      yield* release(end < 0 ? Math.max(0, held.length - closing.length) : end)
      if (end < 0) continue
      held = held.slice(closing.length).trimStart()
      isPast = true
    }
    yield* release(held.length)
  }
}
