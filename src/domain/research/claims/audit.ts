/** The input and result of an audit, which checks claims that come from a file. */
import { z } from 'zod'
import { findingSchema } from '../findings.js'

const MAX_CLAIMS = 10_000
const MAX_TEXT_CHARS = 20_000

const text = z
  .string({ error: 'must be text' })
  .max(MAX_TEXT_CHARS, `must be at most ${MAX_TEXT_CHARS} characters`)

/** A findings.json has the further fields, and is checked with them, as it was in its run. */
const auditedClaimSchema = z.object({
  ...findingSchema
    .pick({
      source_title: true,
      surroundings: true,
      query: true,
      more_quotes: true,
      figure: true,
      calculation: true,
    })
    .partial().shape,
  claim: text.trim().min(1, 'must not be empty'),
  quote: text,
  question: text.nullish().transform((question) => question?.trim() || undefined),
})

export const auditInputSchema = z
  .array(z.unknown(), { error: 'must be a list of { claim, quote, question? }' })
  .max(MAX_CLAIMS, `must hold at most ${MAX_CLAIMS} claims; split it`)
  .pipe(z.array(auditedClaimSchema))

export interface AuditedClaim {
  claim: string
  quote: string
  question?: string
}

export interface Audit {
  /** In the order of the input. `unjudged` means that no rule refuses the claim, and no model judged it. */
  claims: { claim: string; verdict: 'supported' | 'unsupported' | 'unjudged'; reason?: string }[]
  /** The model that was asked to judge. */
  judge?: string
}
