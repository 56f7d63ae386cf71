import type { z } from 'zod'

/** Bad input or set-up. The message is one line that gives the cause and the fix. */
export class WaggleError extends Error {
  override name = 'WaggleError'
}

/** A step that could not be done. It is retried a few times if that can help; then the run parks. */
export class StepError extends Error {
  override name = 'StepError'

  constructor(
    /** A short code, shown as `interrupted.reason`. */
    readonly reason: string,
    message: string,
    readonly retry: false | { afterMs?: number } = false,
    /** What to add to `waggle resume` to get past it. */
    readonly resumeWith?: string,
  ) {
    super(message)
  }
}

/** Duck-typed, since errors from Node's core or another realm fail `instanceof`. */
export function messageOf(error: unknown): string {
  return typeof error === 'object' && error !== null && 'message' in error
    ? String(error.message)
    : String(error)
}

/** The `code` of a system or gRPC error. */
export function codeOf(error: unknown): unknown {
  return typeof error === 'object' && error !== null && 'code' in error ? error.code : undefined
}

/** Every fault on one line, each with the name of its field. */
export function describeIssues(error: z.ZodError): string {
  return error.issues
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message))
    .join('; ')
}

export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const parsed = schema.safeParse(value)
  if (!parsed.success) throw new WaggleError(`Invalid ${what}: ${describeIssues(parsed.error)}`)
  return parsed.data
}
