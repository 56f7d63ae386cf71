import { z } from 'zod'

/** A research run's progress, as stored in its memo. */
export const researchProgressSchema = z.object({
  dir: z.string(),
  /** 0 for the first report, and n for the nth continuation. */
  pass: z.number(),
  /** 0 until the pass has a plan. */
  round: z.number(),
  maxRounds: z.number(),
  /** Of the pass while it runs, and then of the whole report. */
  coverage: z.number(),
  target: z.number(),
  /** The report's questions, and those with an answer or, with no model, a matching passage. */
  questions: z.number().optional(),
  answered: z.number().optional(),
  /** The tasks of the current round. */
  tasks: z.array(
    z.object({
      id: z.string(),
      status: z.enum(['pending', 'running', 'completed', 'failed']),
      description: z.string(),
    }),
  ),
  extractive: z.boolean(),
  report: z.object({ markdown: z.string(), html: z.string() }).optional(),
})
export type ResearchProgress = z.infer<typeof researchProgressSchema>
