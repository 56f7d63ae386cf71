import { z } from 'zod'

/** One run of a check. `exitCode` is absent where the command was stopped. */
export const checkResultSchema = z.object({
  command: z.string(),
  exitCode: z.int().optional(),
  output: z.string(),
  passed: z.boolean(),
})
export type CheckResult = z.infer<typeof checkResultSchema>

/** The most of a check's output that is stored, and shown to a model. */
export const MAX_OUTPUT_CHARS = 8000

/** How often an agent is sent back to a failing check. */
export const MAX_REPAIRS = 2

/** Names a stored result. An activity returns these as `ran`, and each becomes a `check` event. */
export const checkRefSchema = z.object({ session: z.string(), number: z.union([z.int(), z.string()]) })
export type CheckRef = z.infer<typeof checkRefSchema>
