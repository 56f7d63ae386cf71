import type { Context } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { z } from 'zod'
import { messageOf, type ErrorCode, type WaggleError } from '../../domain/errors.js'

type Code = ErrorCode | 'unauthorized' | 'too_large' | 'unexpected'

export const STATUS_OF = {
  invalid_input: 400,
  invalid_plan: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  run_ended: 409,
  conflict: 409,
  refused: 409,
  too_large: 413,
  setup: 422,
  unexpected: 500,
  unavailable: 503,
} satisfies Record<Code, ContentfulStatusCode>

export const problemSchema = z.object({
  error: z.string().describe('The cause and the fix'),
  code: z.enum(Object.keys(STATUS_OF) as Code[]),
  field: z.string().optional().describe('The first field that is wrong'),
  next: z.string().optional().describe('A command that fixes it'),
})
export type Problem = z.infer<typeof problemSchema>

export const refuse = (http: Context, problem: Problem): Response =>
  http.json(problem, STATUS_OF[problem.code])

/** Errors are told by name, since an `--agent` module may use another copy of the library. */
export function problemOf(error: unknown): Problem {
  const name = error instanceof Error ? error.name : undefined
  if (name !== 'WaggleError')
    return { error: messageOf(error), code: name === 'StepError' ? 'unavailable' : 'unexpected' }
  const { message, code, field, next } = error as WaggleError
  return { error: message, code, field, next }
}
