import { z } from 'zod'
import type { Effort } from './effort.js'

/** What a provider attached to a part and wants back unchanged, such as a thinking signature. */
const providerData = z.record(z.string(), z.record(z.string(), z.json())).optional()

export const toolCallSchema = z.object({
  type: z.literal('tool-call'),
  id: z.string(),
  name: z.string(),
  input: z.record(z.string(), z.unknown()),
  /** An outside agent's call, on one line. */
  title: z.string().optional(),
  /** Why the arguments could not be read. `input` is then empty, so later requests stay valid. */
  unreadable: z.string().optional(),
  /** The names in `input` that its built-in tool does not take. */
  unknownArguments: z.array(z.string()).optional(),
  providerData,
})
export type ToolCall = z.infer<typeof toolCallSchema>

export const replyPartSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string(), providerData }),
  z.object({ type: z.literal('reasoning'), text: z.string(), providerData }),
  toolCallSchema,
])
export type ReplyPart = z.infer<typeof replyPartSchema>

/** Refers to an image whose bytes are in the run's store. */
export const imageSchema = z.object({
  // It becomes part of a path, and any client can put one in an input.
  hash: z.string().regex(/^\w{1,64}$/),
  name: z.string().max(200),
  mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
  width: z.int().positive(),
  height: z.int().positive(),
  bytes: z.int().positive(),
  /** Why a request leaves it out. Each request decides that anew. */
  omitted: z.enum(['old', 'noRoom', 'noVision', 'refused']).optional(),
})
export type Image = z.infer<typeof imageSchema>

export const imagesSchema = z.array(imageSchema).optional()

export const messageSchema = z.discriminatedUnion('role', [
  z.object({
    role: z.literal('user'),
    text: z.string(),
    images: imagesSchema,
    /** Written by a compaction and not by the user, so the next one replaces it. */
    recap: z.enum(['summary', 'state']).optional(),
    /** Set on Waggle's update of changed facts, which is not the user's either: their fingerprints, by name. */
    told: z.record(z.string(), z.string()).optional(),
  }),
  z.object({ role: z.literal('assistant'), model: z.string(), parts: z.array(replyPartSchema) }),
  z.object({
    role: z.literal('tool'),
    callId: z.string(),
    name: z.string(),
    text: z.string(),
    isError: z.boolean(),
    images: imagesSchema,
  }),
])
export type Message = z.infer<typeof messageSchema>

export const toolDefinitionSchema = z.object({
  name: z.string(),
  description: z.string(),
  /** JSON Schema. */
  parameters: z.record(z.string(), z.unknown()),
})
export type ToolDefinition = z.infer<typeof toolDefinitionSchema>

export interface ModelRequest {
  system: string
  messages: Message[]
  tools: ToolDefinition[]
  /** JSON Schema that the reply's text should follow, for servers that can enforce one. */
  responseSchema?: Record<string, unknown>
  effort?: Effort
}

export const tokenCountsSchema = z.object({
  /** All input, cached or not. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
})
export type TokenCounts = z.infer<typeof tokenCountsSchema>

export const modelReplySchema = z.object({
  parts: z.array(replyPartSchema),
  /** `length`: cut at the output limit. `filtered`: withheld by the provider. */
  finish: z.enum(['stop', 'length', 'filtered']),
  tokens: tokenCountsSchema,
  /** Why the reply cannot be taken as it is, in words for the model. */
  problem: z.string().optional(),
})
export type ModelReply = z.infer<typeof modelReplySchema>

export const textOf = (parts: ReplyPart[]): string =>
  parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('')

export const callsOf = (parts: ReplyPart[]): ToolCall[] => parts.filter((part) => part.type === 'tool-call')
