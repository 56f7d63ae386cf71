/** A finding as a model writes it. */
import { z } from 'zod'

const quoteSchema = z.object({
  passage: z.int().describe('The number of the passage'),
  quote: z
    .string()
    .describe('One to three whole sentences, or one row, copied exactly. Never translate or shorten it'),
})

// The quote comes before the claim, so that the model writes the claim from the quote.
export const proposedFindingSchema = quoteSchema.extend({
  question: z.int().describe('The number of the question that it answers, or 0 for a lead'),
  claim: z.string().describe('The answer, in one sentence that names its subject'),
  more_quotes: z.array(quoteSchema).max(5).nullish().describe('Further quotes, if the claim needs several'),
  calculation: z
    .string()
    .nullish()
    .describe('If the claim gives a computed figure: its arithmetic, such as 1200 * 41.5'),
  figure: z
    .object({
      label: z.string().describe('Whose figure it is'),
      measure: z
        .string()
        .nullish()
        .describe('What is measured, in the same words for figures that can be compared'),
      value: z.number(),
      unit: z.string().nullish().describe('With its scale, such as "million USD"'),
      date: z.string().nullish(),
    })
    .nullish()
    .describe('For a table of figures'),
})
export type ProposedFinding = z.infer<typeof proposedFindingSchema>
