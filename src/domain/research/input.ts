import { z } from 'zod'
import { personText, runInputSchema } from '../run/input.js'
import { receiptSchema } from '../run/signals.js'
import { depthSchema } from './depth-schemas.js'
import { sourceConfigSchema } from './sources.js'

/** With neither `question` nor `brief`, the run continues the research in `out`. */
export const researchInputSchema = runInputSchema
  .omit({ workspace: true })
  .extend({
    question: personText.optional(),
    /** The content of a brief.json. */
    brief: z.record(z.string(), z.unknown()).optional(),
    depth: depthSchema.optional(),
    /** When research is continued, these are added to its recorded sources. */
    sources: sourceConfigSchema.optional(),
    /** An absolute path on the host that serves the run. */
    out: z.string().min(1),
    /** Works in a folder inside `out` that is named after the workflow id, since a Schedule gives each run the same input. */
    subfolder: z.boolean().optional(),
    /** Stops once plan.json is written. */
    planOnly: z.boolean().optional(),
  })
  .refine(({ question, brief }) => question === undefined || brief === undefined, {
    path: ['brief'],
    error: 'cannot be combined with a question; give one of the two',
  })
export type ResearchInput = z.input<typeof researchInputSchema>
export type ResearchRequest = z.output<typeof researchInputSchema>

/** The result has no `subfolder`, so it can be passed on to continue-as-new. */
export const withOwnFolder = ({ subfolder, ...input }: ResearchRequest, runId: string): ResearchRequest =>
  subfolder ? { ...input, out: `${input.out.replace(/\/+$/, '')}/${runId.replace(/[^\w-]/g, '-')}` } : input

export const continueResearchSchema = z.preprocess(
  (payload) => (typeof payload === 'string' ? { additionalContext: payload } : payload),
  receiptSchema.extend({ additionalContext: personText }),
)
export type ContinueResearch = z.infer<typeof continueResearchSchema>
