/** How large a request is, and how large it may be. */
import { z } from 'zod'
import { excerpt } from '../text.js'
import { imageTokens, unreadMessages } from './images.js'
import { textOf, type Message, type ModelRequest, type TokenCounts } from './messages.js'
import { estimateTokens } from './request.js'

/** A context window learned from an overflow error. Valid only while the model and the stated window stay the same. */
export const learnedWindowSchema = z.object({
  model: z.string(),
  stated: z.number().optional(),
  tokens: z.number(),
})
export type LearnedWindow = z.infer<typeof learnedWindowSchema>

const FULL_SHARE = 0.8
/** `maxContextTokens` also bounds the estimate, which is higher than a provider's count. */
const FULL_SHARE_BY_ESTIMATE = 0.95
const MIN_COMPACTABLE_SHARE = 0.2

const sizes = new WeakMap<Message, number>()

/** Messages never change, so each is measured once. */
export function sizeOf(messages: Message[]): number {
  let total = 0
  for (const message of messages) {
    const size = sizes.get(message) ?? estimateTokens(message) + imageTokens([message])
    sizes.set(message, size)
    total += size
  }
  return total
}

export const sizeOfPrompt = ({ system, tools }: Pick<ModelRequest, 'system' | 'tools'>): number =>
  estimateTokens({ system, tools })

/** Whether to compact before this request. `reported` is the provider's count for the turn before. */
export function isFull(
  request: ModelRequest,
  reported: TokenCounts | undefined,
  { tokens, isCapped }: { tokens: number; isCapped: boolean },
): boolean {
  const { messages } = request
  const estimate = () => sizeOfPrompt(request) + sizeOf(messages)
  const added = unreadMessages(messages)
  // Some servers report no counts.
  const size = reported?.inputTokens
    ? reported.inputTokens + reported.outputTokens + sizeOf(added)
    : estimate()
  return (
    (size > tokens * FULL_SHARE || (isCapped && estimate() > tokens * FULL_SHARE_BY_ESTIMATE)) &&
    sizeOf(messages.filter(({ role }) => role !== 'user')) > tokens * MIN_COMPACTABLE_SHARE
  )
}

/** No tokenizer averages this many over a long text, once repeated characters count as one. */
const MAX_CHARS_PER_TOKEN = 8
/** Shorter requests fit any server's default window. */
const MIN_CUT_CHARS = 16_000

/** The tokens that were sent, roughly, if the server counted too few to have read them all. */
export function sentIfCut({ system, tools, messages }: ModelRequest, counted: number): number | undefined {
  if (counted === 0) return undefined
  const texts = messages.flatMap((message) =>
    message.role === 'assistant' ? textOf(message.parts) : message.text,
  )
  const parts = [system, JSON.stringify(tools), ...texts]
  const chars = parts.reduce((sum, { length }) => sum + length, 0)
  const maxChars = Math.max(MIN_CUT_CHARS, counted * MAX_CHARS_PER_TOKEN)
  // The first test spares most requests the copy and the scan.
  return chars > maxChars && parts.join('').replace(/([\s\p{P}\p{S}])\1+/gu, '$1').length > maxChars
    ? Math.round(chars / 4)
    : undefined
}

const NAMED_WINDOWS = [
  /> ([\d,]+) maximum/, // Anthropic
  /maximum context length is ([\d,]+)/, // OpenAI, vLLM
  /tokens allowed \(?([\d,]+)/, // Gemini
  /context size \(([\d,]+)/, // llama.cpp
  /context length of (?:only )?([\d,]+)|n_ctx: ([\d,]+)/, // LM Studio
  /maximum prompt length is ([\d,]+)/, // xAI
  /context length \(([\d,]+)|must be <= ([\d,]+)/, // Together
  /\(TPM\): Limit ([\d,]+)/, // OpenAI and Groq, whose per-minute limit also bounds one request
]

/** The window that a provider's overflow error names. */
export function windowNamedIn(error: string): number | undefined {
  const named = NAMED_WINDOWS.flatMap((pattern) => pattern.exec(error)?.slice(1) ?? []).find(Boolean)
  return Number(named?.replaceAll(',', '')) || undefined
}

const MIN_EXCERPT_CHARS = 40

/** The start and end of `text`, within about `tokens` as it stands in a request. */
export function cutToTokens(text: string, tokens: number, hint = ''): string {
  let cut = text
  for (let limit = text.length; limit > MIN_EXCERPT_CHARS;) {
    const size = estimateTokens([cut])
    if (size <= tokens) break
    limit = Math.max(MIN_EXCERPT_CHARS, Math.floor(limit * Math.min(0.95, tokens / size)))
    cut = excerpt(text, limit, hint)
  }
  return cut.length < text.length ? cut : text
}

/** The per-text token limit at which all `texts` fit in `tokens`. Short ones stay whole. */
export function fairShare(texts: string[], tokens: number): number {
  const ascending = texts.map((text) => estimateTokens([text])).sort((a, b) => a - b)
  let left = tokens
  for (const [index, size] of ascending.entries()) {
    const share = left / (ascending.length - index)
    if (size > share) return share
    left -= size
  }
  return Infinity
}
