import type { TokenCounts } from '../../domain/agent/messages.js'
import { modelInfoFlag, type ModelInfo } from '../../domain/run/model-info.js'
import { prefixOf, providerOf } from './providers.js'

/** Prices tokens from the bundled data, which also has the model's window. */
export async function bundledData(model: string, usage = {}) {
  const providerId = providerOf(model)?.pricesAs
  if (!providerId) return undefined
  const { calcPrice } = await import('@pydantic/genai-prices')
  return calcPrice(usage, model.slice(prefixOf(model).length + 1), { providerId })
}

/** US dollars, at the prices that the user stated or else at list price. Undefined if neither is known. */
export async function costOf(
  model: string,
  { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: TokenCounts,
  info?: ModelInfo,
): Promise<number | undefined> {
  const cached = cacheReadTokens + cacheWriteTokens
  // Some gateways leave cached tokens out of the total.
  const total = Math.max(inputTokens, cached)
  const { input, output, cacheRead, cacheWrite } = info?.[model] ?? {}
  if (input !== undefined && output !== undefined) {
    const ofCache = cacheReadTokens * (cacheRead ?? input) + cacheWriteTokens * (cacheWrite ?? input)
    return ((total - cached) * input + ofCache + outputTokens * output) / 1e6
  }
  const usage = {
    input_tokens: total,
    output_tokens: outputTokens,
    cache_read_tokens: cacheReadTokens,
    cache_write_tokens: cacheWriteTokens,
  }
  return (await bundledData(model, usage))?.total_price
}

export async function isPriced(model: string, info: ModelInfo | undefined): Promise<boolean> {
  const sample = { inputTokens: 1, outputTokens: 1, cacheReadTokens: 0, cacheWriteTokens: 0 }
  return (await costOf(model, sample, info)) !== undefined
}

export const howToPrice = (model: string): string =>
  `State it in dollars for a million tokens with \`modelInfo\` (${modelInfoFlag(model, 'input=N output=N')})`

/** Explains why a cost cap cannot be enforced for this model. Undefined if it can. */
export async function priceProblem(model: string, info: ModelInfo | undefined): Promise<string | undefined> {
  if (await isPriced(model, info)) return undefined
  return `The price of ${model} is unknown, so a cost cap cannot hold. ${howToPrice(model)}, or cap the run with \`maxTokens\` (--max-tokens) in place of \`maxCost\` (--max-cost).`
}
