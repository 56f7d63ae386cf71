import { z } from 'zod'
import { tokenCountsSchema } from '../agent/messages.js'

export const usageSchema = tokenCountsSchema.extend({
  modelCalls: z.number(),
  /** In US dollars, or null when the price of any call is unknown. */
  cost: z.number().nullable(),
  /** Set if an outside agent did any of the work. Its figures are its own word, and its calls are not counted. */
  reported: z.literal(true).optional(),
})
export type Usage = z.infer<typeof usageSchema>

const NO_USAGE: Usage = {
  modelCalls: 0,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  cost: 0,
}

export const totalUsage = (parts: Usage[]): Usage =>
  parts.reduce(
    (sum, part) => ({
      modelCalls: sum.modelCalls + part.modelCalls,
      inputTokens: sum.inputTokens + part.inputTokens,
      outputTokens: sum.outputTokens + part.outputTokens,
      cacheReadTokens: sum.cacheReadTokens + part.cacheReadTokens,
      cacheWriteTokens: sum.cacheWriteTokens + part.cacheWriteTokens,
      cost: sum.cost === null || part.cost === null ? null : sum.cost + part.cost,
      ...((sum.reported ?? part.reported) && { reported: true as const }),
    }),
    NO_USAGE,
  )

/** In the order of their paths, so that a child follows its parent. */
export function usageByAgent(
  records: { path: string; partOf?: string; usage: Usage }[],
): Record<string, Usage> {
  const parts = new Map<string, Usage>()
  for (const { path, partOf = path, usage } of records)
    parts.set(partOf, totalUsage([parts.get(partOf) ?? NO_USAGE, usage]))
  return Object.fromEntries([...parts].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true })))
}
