/** One cap on what a run and all its children spend. */
import { z } from 'zod'
import { count } from '../text.js'
import { dollars } from './describe.js'
import type { Cause } from './memo.js'
import type { Settings } from './settings.js'
import type { Usage } from './usage.js'

/** The reason that a run parks with at its cap. */
export const OVER_BUDGET = 'budget'

/** The share of each cap that research keeps for its report. */
export const REPORT_RESERVE = 0.2

export type Caps = Pick<Settings, 'maxCost' | 'maxTokens'>

export const spendSchema = z.object({ tokens: z.number(), cost: z.number() })
export type Spend = z.infer<typeof spendSchema>

export const isCapped = ({ maxCost, maxTokens }: Caps): boolean => (maxCost ?? maxTokens) !== undefined

/** An unknown cost counts as 0. A cost cap refuses unpriced calls, so any such call was made before the cap was set. */
export const spendOf = ({ inputTokens, outputTokens, cost }: Usage): Spend => ({
  tokens: inputTokens + outputTokens,
  cost: cost ?? 0,
})

export const totalSpend = (parts: Spend[]): Spend =>
  parts.reduce((sum, part) => ({ tokens: sum.tokens + part.tokens, cost: sum.cost + part.cost }), {
    tokens: 0,
    cost: 0,
  })

const tokens = (amount: number): string => count(amount, 'token')

/** Twice the amount used, which leaves room beyond any reserve. Never in exponent form, which the flags reject. */
const suggestedCap = (used: number, decimals: number): string =>
  (Math.ceil(used * 2 * 10 ** decimals) / 10 ** decimals).toFixed(decimals)

/** Why no more may be spent, if so. `reserve` is the share of each cap that this call must leave. */
export function overBudget(spent: Spend, { maxCost, maxTokens }: Caps, reserve = 0): Cause | undefined {
  const reached = [
    { flag: '--max-cost', cap: maxCost ?? Infinity, used: spent.cost, format: dollars, decimals: 2 },
    { flag: '--max-tokens', cap: maxTokens ?? Infinity, used: spent.tokens, format: tokens, decimals: 0 },
  ].filter(({ cap, used }) => used >= cap * (1 - reserve))
  if (reached.length === 0) return undefined
  const amounts = reached.map(({ cap, used, format }) => `${format(used)} of its cap of ${format(cap)}`)
  const kept = reserve > 0 ? `, of which ${reserve * 100}% is for the report` : ''
  return {
    reason: OVER_BUDGET,
    message: `The run has spent ${amounts.join(' and ')}${kept}. Raise the cap to go on.`,
    resumeWith: reached
      .map(({ flag, cap, used, decimals }) => `${flag} ${suggestedCap(Math.max(cap, used), decimals)}`)
      .join(' '),
  }
}
