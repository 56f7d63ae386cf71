import { z } from 'zod'

/** A claim, with a quote that was verified against the stored text of its source. */
export const findingSchema = z.looseObject({
  /** The task's id and a number, such as `d1.2`. */
  id: z.string(),
  task_id: z.string(),
  scope_item_id: z.string(),
  /** One of the scope item's questions, word for word. */
  question: z.string(),
  claim: z.string(),
  /** Verbatim from the source. */
  quote: z.string(),
  /** The citation: the location, with its page, line or query. */
  source: z.string(),
  source_id: z.string(),
  source_title: z.string(),
  /** The path or URL alone. */
  location: z.string(),
  /** Set by a data task. The value appears in the quote. */
  figure: z
    .object({ label: z.string(), value: z.number(), unit: z.string(), date: z.string().optional() })
    .optional(),
})
export type Finding = z.infer<typeof findingSchema>
