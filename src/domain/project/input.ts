import { z } from 'zod'
import { personText, runInputSchema } from '../run/input.js'

export const DEFAULT_PARALLEL = 4
const MAX_PARALLEL = 64
const MAX_SOURCES = 20

const sourcePath = z.string().min(1).max(4000)

export const sourcesIn = ({ from = [] }: { from?: string | string[] }): string[] => [from].flat()

/** The goal as it was given, or else one that names the sources. */
export function goalOf(input: { goal?: string; from?: string | string[] }): string | undefined {
  const names = sourcesIn(input).map((path) => path.split('/').findLast(Boolean))
  return input.goal ?? (names.length > 0 ? `Do the work in ${names.join(', ')}` : undefined)
}

export const projectInputSchema = runInputSchema
  .extend({
    workspace: z.string().min(1),
    /** If absent, `goal` is planned and then run. If `goal` is absent too, the existing plan is run. */
    action: z.enum(['plan', 'next', 'run', 'recover']).optional(),
    goal: personText.optional(),
    /** Specifications, research folders or task lists to plan from. With these, `goal` is optional. */
    from: z.union([sourcePath, z.array(sourcePath).max(MAX_SOURCES)]).optional(),
    /** The session to recover. */
    session: z.string().min(1).max(500).optional(),
    /** How many sessions may work at once. */
    parallel: z.int().min(1).max(MAX_PARALLEL).optional(),
    /** Makes one commit in the user's repository for each session. */
    commit: z.boolean().optional(),
    systemPrompt: personText.optional(),
    disableAskUser: z.boolean().optional(),
  })
  .refine((input) => input.action !== 'plan' || input.goal !== undefined || sourcesIn(input).length > 0, {
    path: ['goal'],
    error: 'is missing; say what to plan, or name a file to plan from',
  })
  .refine((input) => (input.action ?? 'plan') === 'plan' || sourcesIn(input).length === 0, {
    path: ['from'],
    error: 'is only for planning; leave out action, or make it plan',
  })
export type ProjectInput = z.infer<typeof projectInputSchema>
