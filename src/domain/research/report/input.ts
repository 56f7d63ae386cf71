import { z } from 'zod'
import { briefSchema } from '../brief/index.js'
import { coverageSchema } from '../coverage.js'
import { depthSchema } from '../depth-schemas.js'
import { findingSchema } from '../findings.js'
import { gapSchema } from '../sources.js'
import { draftSchema } from './drafts.js'

/** What a report leaves to the next, so that a continuation changes only what it must. */
export const writtenSchema = z.object({
  /** `basis` is a hash of all that the section was written from. */
  sections: z.array(z.object({ id: z.string(), basis: z.string(), draft: draftSchema })),
  /** The cited passages, in the order of their numbers. */
  cited: z.array(z.string()),
  labels: z.record(z.string(), z.string()).optional(),
  hasUnjudged: z.boolean(),
})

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
  /** How many claims of the tasks the checks refused. */
  refused: z.int().optional(),
  written: writtenSchema.optional(),
})
export type ReportInput = z.infer<typeof reportInputSchema>

/** Its key in `researchData`. Existing stores use this spelling. */
export const reportInputKey = (pass: number): string => `dossier-${pass}`
