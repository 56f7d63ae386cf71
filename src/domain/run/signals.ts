import { z } from 'zod'
import { personText } from './input.js'
import { settingsSchema } from './settings.js'

/** A sender that sets `requestId` finds its verdict under that id in the memo. */
export const receiptSchema = z.object({ requestId: z.string().max(100).optional() })
export type Receipt = z.infer<typeof receiptSchema>

export const askUserSchema = z.preprocess(
  (payload) => (typeof payload === 'string' ? { answer: payload } : payload),
  receiptSchema.extend({
    answer: z.union([personText, z.array(personText).min(1).max(4)], 'must be a text, or a list of texts'),
    questionId: z.string().max(100).optional(),
    /** The text was written as a note, so it is refused if a question or a review has opened since. */
    asNote: z.boolean().optional(),
  }),
)
export type AskUser = z.infer<typeof askUserSchema>

export const decisionSchema = z.object({
  decision: z.enum(['approve', 'revise', 'reject']),
  notes: z.preprocess((notes) => notes || undefined, personText.optional()),
  /** With an approval: the plan as the person edited it. */
  plan: personText.optional(),
})
export type Decision = z.infer<typeof decisionSchema>

export const reviewPlanSchema = decisionSchema
  .extend({ ...receiptSchema.shape, planHash: z.string().min(1).max(100) })
  .refine(({ decision, notes }) => decision !== 'revise' || notes !== undefined, {
    path: ['notes'],
    error: 'must say what to revise',
  })
  .refine(({ decision, plan }) => decision === 'approve' || plan === undefined, {
    path: ['plan'],
    error: 'goes only with an approval; to revise from your edit, save it in the plan file',
  })
export type ReviewPlan = z.infer<typeof reviewPlanSchema>

export const resumeSchema = z.preprocess(
  (payload) => payload ?? {},
  // Waggle's own client sends `workspace`, once it has moved the run's data to that folder.
  z.strictObject({
    ...settingsSchema.shape,
    ...receiptSchema.shape,
    workspace: z.string().min(1).optional(),
  }),
)
export type Resume = z.infer<typeof resumeSchema>

/** The signal with which a client that stops serving a run leaves its parked steps to a person. */
export const STOP_WAKING = 'stopWaking'

export const pauseSchema = z.preprocess((payload) => payload ?? {}, z.strictObject(receiptSchema.shape))

export const verdictSchema = receiptSchema.extend({ accepted: z.boolean(), message: z.string() })
export type Verdict = z.infer<typeof verdictSchema>
