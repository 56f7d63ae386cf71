/**
 * Chat Completions has no standard for reasoning, so it goes back in the form in which it came. DeepSeek and Kimi
 * require `reasoning_content`, even when empty. Groq and Cerebras refuse that field, and use `reasoning`. OpenRouter
 * signs it in `reasoning_details`. MiniMax wants its tags kept.
 */
import type { LanguageModelV3Message } from '@ai-sdk/provider'
import { z } from 'zod'
import type { ReplyEvent, ReplyEvents } from '../reply/read.js'

const FIELDS = ['reasoning_content', 'reasoning'] as const

const detailSchema = z.record(z.string(), z.json())
type Detail = z.infer<typeof detailSchema>

/** A reasoning part's `providerData.chat`. */
const formSchema = z
  .object({ field: z.enum(FIELDS), details: z.array(detailSchema), tag: z.string() })
  .partial()
  .catch({})
type Form = z.infer<typeof formSchema>

const chunkSchema = z.object({
  choices: z.array(z.object({ delta: z.record(z.string(), z.unknown()) })),
})

/** Text and summaries stream in pieces, and the signature comes with the last. */
function withPiece(details: Detail[], piece: Detail): Detail[] {
  const last = details.at(-1)
  const field = piece.type === 'reasoning.summary' ? 'summary' : 'text'
  const continues = last?.type === piece.type && last?.index === piece.index && !('data' in piece)
  if (!last || !continues) return [...details, piece]
  const filled = Object.entries(piece).filter(([, value]) => value !== null && value !== '')
  const text = [last[field], piece[field]].filter((value) => typeof value === 'string').join('')
  return details.with(-1, { ...last, ...Object.fromEntries(filled), [field]: text })
}

/** Starts the reply with an empty reasoning part that records the form, if the server used any. */
export async function* notingReasoningForm(events: ReplyEvents): AsyncGenerator<ReplyEvent> {
  const form: Form = {}
  yield { type: 'reasoning-start', id: 'form' }
  for await (const event of events) {
    const delta = event.type === 'raw' && chunkSchema.safeParse(event.rawValue).data?.choices[0]?.delta
    if (delta) {
      form.field ??= FIELDS.find((field) => typeof delta[field] === 'string')
      const pieces = formSchema.parse({ details: delta.reasoning_details }).details
      if (pieces) form.details = pieces.reduce(withPiece, form.details ?? [])
    }
    if (event.type === 'finish' && (form.field ?? form.details))
      yield { type: 'reasoning-end', id: 'form', providerMetadata: { chat: form } }
    yield event
  }
}

const reasoningIn = (message: LanguageModelV3Message) =>
  (message.role === 'assistant' ? message.content : []).flatMap((part) =>
    part.type === 'reasoning' ? [{ text: part.text, ...formSchema.parse(part.providerOptions?.chat) }] : [],
  )

export function withReasoningSentBack(prompt: LanguageModelV3Message[]): LanguageModelV3Message[] {
  const serversField = prompt.flatMap(reasoningIn).find(({ field }) => field)?.field
  return prompt.map((message) => {
    if (message.role !== 'assistant') return message
    const reasoning = reasoningIn(message)
    const text = reasoning.map((part) => (part.tag ? '' : part.text)).join('')
    const tagged = reasoning.flatMap(({ tag, text }) => (tag ? [`<${tag}>${text}</${tag}>\n\n`] : []))
    // Release 0.1.0 recorded no form.
    const field = serversField ?? (text && 'reasoning_content')
    const details = reasoning.find(({ details }) => details)?.details
    return {
      ...message,
      content: [
        ...tagged.map((text) => ({ type: 'text' as const, text })),
        ...message.content.filter(({ type }) => type !== 'reasoning'),
      ],
      providerOptions: { openaiCompatible: { ...(field && { [field]: text }), reasoning_details: details } },
    }
  })
}
