import { z } from 'zod'

/** One run of a session's check. `exitCode` is absent where the command was stopped. */
export const checkResultSchema = z.object({
  command: z.string(),
  exitCode: z.int().optional(),
  output: z.string(),
  passed: z.boolean(),
})
