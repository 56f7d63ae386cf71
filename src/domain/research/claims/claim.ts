/** A claim with all that its checks may see, and what they say of it. */
import { z } from 'zod'

/** The place of a quote in its source. */
export const surroundingsSchema = z.object({
  /** The headings above it. For the result of a query, the columns of the tables that were read. */
  headings: z.string(),
  before: z.string(),
  after: z.string(),
})

export type Surroundings = z.infer<typeof surroundingsSchema>

const evidenceSchema = z.object({
  quote: z.string(),
  title: z.string().optional(),
  surroundings: surroundingsSchema.optional(),
  /** The SQL whose result is quoted. */
  query: z.string().optional(),
})
export type Evidence = z.infer<typeof evidenceSchema>

export const claimSchema = z.object({
  text: z.string(),
  evidence: z.array(evidenceSchema),
  question: z.string().optional(),
  /** False for a report's sentence, which need only be true. */
  mustAnswer: z.boolean(),
  /** Arithmetic on quoted figures, whose result the text may give. */
  calculation: z.string().optional(),
  /** The text is published as a conclusion that no source states. */
  isInference: z.boolean().optional(),
})
export type Claim = z.infer<typeof claimSchema>

export const verdictSchema = z.object({
  supported: z.boolean(),
  answers: z.boolean(),
  reason: z.string(),
  /** The model that judged. */
  judge: z.string(),
})
export type Verdict = z.infer<typeof verdictSchema>
