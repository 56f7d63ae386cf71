/** A transcript is a chain of stored nodes. A step passes only the head, which names the last of them. */
import { z } from 'zod'
import { hostUseSchema } from '../network/question.js'
import { totalUsage, usageSchema, type Usage } from '../run/usage.js'
import {
  callsOf,
  imagesSchema,
  messageSchema,
  modelReplySchema,
  type Message,
  type ToolCall,
} from './messages.js'
import { withUnknownNamed } from './unknown-arguments.js'
import { learnedWindowSchema } from './window.js'

export const toolResultSchema = z.object({
  text: z.string(),
  isError: z.boolean(),
  images: imagesSchema,
  hosts: hostUseSchema.optional(),
})
export type ToolResult = z.infer<typeof toolResultSchema>

/** What the workflow adds to the next request: user messages, and results of calls that it handled itself. */
export const inboxSchema = z.array(
  z.union([
    z.object({
      say: z.string(),
      images: imagesSchema,
      /** What the user wrote, where `say` passes that on. */ userText: z.string().optional(),
    }),
    toolResultSchema.extend({ call: z.int() }),
  ]),
)
export type Inbox = z.infer<typeof inboxSchema>

export const threadSchema = z.object({ head: z.string().optional(), inbox: inboxSchema })
export type Thread = z.infer<typeof threadSchema>

const turnSchema = z.object({
  kind: z.literal('turn'),
  parent: z.string().optional(),
  inbox: inboxSchema,
  /** What this turn's request told the model of changes around it. */
  update: messageSchema.optional(),
  model: z.string(),
  reply: modelReplySchema.omit({ tokens: true }),
  usage: usageSchema,
  /** The agent's spend up to and with this turn. */
  spent: usageSchema,
  at: z.string(),
})
export type Turn = z.infer<typeof turnSchema>

/** Round-trips a turn as the store does, so that a request is the same before and after a restart. */
export const asStored = (turn: Turn): Turn => turnSchema.parse(JSON.parse(JSON.stringify(turn)))

/** Messages copied from another run, so that removing that run does not affect this one. */
const baseSchema = z.object({ kind: z.literal('base'), messages: z.array(messageSchema) })

/** Its messages replace all before it, its inbox included. The turns before it are still reached by `parent`. */
const compactedSchema = turnSchema.omit({ reply: true, update: true }).extend({
  kind: z.literal('compaction'),
  messages: z.array(messageSchema),
  learned: learnedWindowSchema.optional(),
})
export type Compacted = z.infer<typeof compactedSchema>

export const nodeSchema = z.discriminatedUnion('kind', [turnSchema, baseSchema, compactedSchema])
export type TranscriptNode = z.infer<typeof nodeSchema>

export const spentAfter = (last: TranscriptNode | undefined, usage: Usage): Usage =>
  totalUsage(last && last.kind !== 'base' ? [last.spent, usage] : [usage])

/** The calls that the last message makes. */
export function openCalls(messages: Message[]): ToolCall[] {
  const last = messages.at(-1)
  return last?.role === 'assistant' ? callsOf(last.parts) : []
}

export const resultInInbox = (inbox: Inbox, index: number): ToolResult | undefined =>
  inbox.filter((entry) => 'call' in entry).find((entry) => entry.call === index)

export const resultMessage = (call: ToolCall, { text, isError, images }: ToolResult): Message => ({
  role: 'tool',
  callId: call.id,
  name: call.name,
  text: withUnknownNamed(text, call),
  isError,
  ...(images && { images }),
})

export const userMessagesInInbox = (inbox: Inbox): Message[] =>
  inbox.flatMap((entry) =>
    'say' in entry ? [{ role: 'user', text: entry.say, ...(entry.images && { images: entry.images }) }] : [],
  )

export const replyMessage = ({ model, reply }: Turn): Message => ({
  role: 'assistant',
  model,
  parts: reply.parts,
})
