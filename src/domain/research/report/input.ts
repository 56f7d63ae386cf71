import { z } from 'zod'
import { briefSchema } from '../brief/index.js'
import { coverageSchema } from '../coverage.js'
import { depthSchema } from '../depth.js'
import { findingSchema } from '../findings.js'
import { gapSchema } from '../sources.js'

/** Everything that a report is written from. */
export const reportInputSchema = z.object({
  brief: briefSchema,
  depth: depthSchema,
  /** True if no model was used, so that the report consists of quoted passages. */
  extractive: z.boolean(),
  /** True if the budget stopped the research, which can still be resumed. */
  interim: z.boolean().optional(),
  /** Those of earlier passes first, then the new. */
  findings: z.array(findingSchema),
  gaps: z.array(gapSchema),
  coverage: coverageSchema,
  /** Coverage in percent after each round. Pass 0 is the first research, and pass n its nth continuation. */
  rounds: z.array(
    z.object({
      pass: z.int(),
      round: z.int(),
      overall: z.number(),
      by_scope: z.record(z.string(), z.number()),
    }),
  ),
  /** The ids of the items that executive depth left out. */
  unchosen: z.array(z.string()),
  additionalContext: z.array(z.string()),
})
export type ReportInput = z.infer<typeof reportInputSchema>

/** Its key in `researchData`. Existing stores use this spelling. */
export const reportInputKey = (pass: number): string => `dossier-${pass}`
