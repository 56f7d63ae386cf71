/** An outside agent's usage is what it reports. It may omit calls, so nothing is derived from it. */
import { z } from 'zod'
import { totalUsage, type Usage } from '../../run/usage.js'

const amount = z.number().nonnegative().catch(0)

const draftSchema = z.object({
  usage: z.object({
    inputTokens: amount,
    outputTokens: amount,
    thoughtTokens: amount,
    cachedReadTokens: amount,
    cachedWriteTokens: amount,
  }),
})

const geminiSchema = z.object({
  _meta: z.object({
    quota: z.object({ token_count: z.object({ input_tokens: amount, output_tokens: amount }) }),
  }),
})

export const NOTHING_REPORTED: Usage = { ...totalUsage([]), cost: null, reported: true }

/** The tokens in the response to a prompt: in the protocol's draft field, or in gemini-cli's own. */
export function usageIn(response: unknown): Usage {
  const usage = draftSchema.safeParse(response).data?.usage
  if (usage) {
    return {
      ...NOTHING_REPORTED,
      inputTokens: usage.inputTokens + usage.cachedReadTokens + usage.cachedWriteTokens,
      outputTokens: usage.outputTokens + usage.thoughtTokens,
      cacheReadTokens: usage.cachedReadTokens,
      cacheWriteTokens: usage.cachedWriteTokens,
    }
  }
  const tokens = geminiSchema.safeParse(response).data?._meta.quota.token_count
  return {
    ...NOTHING_REPORTED,
    inputTokens: tokens?.input_tokens ?? 0,
    outputTokens: tokens?.output_tokens ?? 0,
  }
}

/** The cost is unknown only while none has been reported, since one report covers many steps. */
export const addReported = (sum: Usage, more: Usage): Usage => ({
  ...totalUsage([sum, more]),
  cost: sum.cost === null ? more.cost : sum.cost + (more.cost ?? 0),
})
