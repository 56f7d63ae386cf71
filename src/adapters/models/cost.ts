import type { TokenCounts } from '../../domain/agent/messages.js'
import { PROVIDERS } from './providers.js'

/** US dollars at list price, from bundled data. Undefined for a model whose price is not known. */
export async function costOf(model: string, tokens: TokenCounts): Promise<number | undefined> {
  const providerId = Object.entries(PROVIDERS).find(
    ([name, { hosted }]) => hosted && model.startsWith(`${name}:`),
  )?.[0]
  if (!providerId) return undefined
  const { calcPrice } = await import('@pydantic/genai-prices')
  const usage = {
    // Some gateways leave cached tokens out of the total, which the calculator refuses.
    input_tokens: Math.max(tokens.inputTokens, tokens.cacheReadTokens + tokens.cacheWriteTokens),
    output_tokens: tokens.outputTokens,
    cache_read_tokens: tokens.cacheReadTokens,
    cache_write_tokens: tokens.cacheWriteTokens,
  }
  return calcPrice(usage, model.slice(providerId.length + 1), { providerId })?.total_price
}

/** Explains why a cost cap cannot be enforced for this model. Undefined if it can. */
export async function priceProblem(model: string): Promise<string | undefined> {
  const sample = { inputTokens: 1, outputTokens: 1, cacheReadTokens: 0, cacheWriteTokens: 0 }
  if ((await costOf(model, sample)) !== undefined) return undefined
  return `The price of ${model} is unknown, so a cost cap cannot hold. Cap the run with \`maxTokens\` (--max-tokens) in place of \`maxCost\` (--max-cost), or use another model.`
}
