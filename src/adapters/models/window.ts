import { PROVIDERS } from './providers.js'

/** A hosted model's context window in tokens, from bundled data. */
export async function knownWindow(model: string): Promise<number | undefined> {
  const providerId = model.slice(0, model.indexOf(':'))
  if (!Object.entries(PROVIDERS).some(([name, { hosted }]) => hosted && name === providerId)) return undefined
  const { calcPrice } = await import('@pydantic/genai-prices')
  return calcPrice({}, model.slice(providerId.length + 1), { providerId })?.model.context_window
}

const HOSTED_MODEL = /^(anthropic|openai|google):/

/** Tokens that the text of one prompt may take, leaving room for a schema, a repair and the reply. */
export function promptTokens(model: string, { maxContextTokens }: { maxContextTokens?: number }): number {
  const contextTokens = maxContextTokens ?? (HOSTED_MODEL.test(model) ? 32_000 : 8000)
  return Math.min(Math.floor(contextTokens * 0.6), 24_000)
}
