import { z } from 'zod'
import { personText, runInputSchema } from '../run/input.js'

export const DEFAULT_PARALLEL = 4
const MAX_PARALLEL = 64

export const projectInputSchema = runInputSchema
  .extend({
    workspace: z.string().min(1),
    /** If absent, `goal` is planned and then run. If `goal` is absent too, the existing plan is run. */
    action: z.enum(['plan', 'next', 'run', 'recover']).optional(),
    goal: personText.optional(),
    /** The session to recover. */
    session: z.string().min(1).max(500).optional(),
    /** How many sessions may work at once. */
    parallel: z.int().min(1).max(MAX_PARALLEL).optional(),
    /** Makes one commit in the user's repository for each session. */
    commit: z.boolean().optional(),
    systemPrompt: personText.optional(),
    disableAskUser: z.boolean().optional(),
  })
  .refine(({ action, goal }) => action !== 'plan' || goal !== undefined, {
    path: ['goal'],
    error: 'is missing; say what to plan',
  })
export type ProjectInput = z.infer<typeof projectInputSchema>
