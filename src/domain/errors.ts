import type { z } from 'zod'
import { clip } from './text.js'

export type ErrorCode =
  /** An argument, option or file is wrong. */
  | 'invalid_input'
  /** `.ctx/plan.md` is missing or has errors. */
  | 'invalid_plan'
  /** No run has this id. */
  | 'not_found'
  /** The call needs an open run, and this one has ended. */
  | 'run_ended'
  /** Another run or process holds the folder or the id. */
  | 'conflict'
  /** The run did not accept an answer or a decision, such as one on a stale plan. */
  | 'refused'
  /** It asks for more than this process was given: see `roots` in its config. */
  | 'forbidden'
  /** This machine lacks a key, a program, a tool or a store. */
  | 'setup'
  /** Temporal, the store or a worker cannot be reached or read. Trying again may help. */
  | 'unavailable'

/** Bad input or set-up. The message is one line that gives the cause and the fix. */
export class WaggleError extends Error {
  override name = 'WaggleError'
  readonly code: ErrorCode
  /** The command that fixes it, for a front end that has a terminal. */
  readonly next?: string
  /** The path of the first field that is wrong, where that is known. */
  readonly field?: string

  constructor(
    message?: string,
    {
      code = 'invalid_input',
      next,
      field,
      ...options
    }: ErrorOptions & { code?: ErrorCode; next?: string; field?: string } = {},
  ) {
    super(message, options)
    this.code = code
    this.next = next
    this.field = field
  }
}

/** Why a run is parked, paused, or ended before its work did. docs/operations/troubleshooting.md explains each. */
export type StopReason =
  // A person stopped it.
  | 'paused'
  | 'cancelled'
  | 'rejected'
  | 'terminated'
  // It reached a limit.
  | 'budget'
  | 'unpriced'
  | 'max_turns'
  | 'history_full'
  | 'timed_out'
  | 'not_landed'
  | 'forbidden'
  // The model or its provider failed.
  | 'auth'
  | 'quota'
  | 'rate_limit'
  | 'unknown_model'
  | 'bad_request'
  | 'provider_unavailable'
  | 'context_overflow'
  | 'filtered'
  | 'no_reply'
  | 'bad_output'
  | 'repeated_failure'
  // Something that a step needs failed.
  | 'setup'
  | 'sandbox'
  | 'mcp'
  | 'executor'
  | 'store'
  | 'disk_full'
  | 'folder_gone'
  | 'host_gone'
  | 'suspended'
  | 'busy'
  | 'invalid_plan'
  | 'output'
  | 'database'
  | 'search'
  | 'unexpected'

/** A step that could not be done. It is retried a few times if that can help; then the run parks. */
export class StepError extends Error {
  override name = 'StepError'

  constructor(
    /** Shown as `interrupted.reason`. */
    readonly reason: StopReason,
    message: string,
    readonly retry: false | { afterMs?: number } = false,
    /** What to add to `waggle resume` to get past it. */
    readonly resumeWith?: string,
  ) {
    super(message)
  }
}

/** An error's message with its `next` command, for channels that take only text. */
export const withNext = ({ message, next }: { message: string; next?: string }): string =>
  next === undefined ? message : `${message} Next: \`${next}\``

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

const MAX_ISSUES = 10

/** The first issues on one line, each with the name of its field. */
export function describeIssues({ issues }: z.ZodError): string {
  const described = issues
    .slice(0, MAX_ISSUES)
    .map(({ path, message }) => [clip(path.join('.'), 200), clip(message, 1000)].filter(Boolean).join(': '))
  return [
    ...described,
    ...(issues.length > MAX_ISSUES ? [`and ${issues.length - MAX_ISSUES} more`] : []),
  ].join('; ')
}

/** Undefined where zod overflows the stack, as on a list with over a hundred thousand wrong items. */
export function tryParse<Schema extends z.ZodType>(schema: Schema, value: unknown) {
  try {
    return schema.safeParse(value)
  } catch (error) {
    if (error instanceof RangeError) return undefined
    throw error
  }
}

function fieldOf({ issues: [issue] }: z.ZodError): string | undefined {
  const unknownKey = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : []
  return [...(issue?.path ?? []), ...unknownKey].join('.') || undefined
}

export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const parsed = tryParse(schema, value)
  if (!parsed) throw new WaggleError(`Invalid ${what}: a list in it is far too long. Give less.`)
  if (parsed.success) return parsed.data
  throw new WaggleError(`Invalid ${what}: ${describeIssues(parsed.error)}`, { field: fieldOf(parsed.error) })
}

/** Names the field in a refusal by `check`, which is shared by callers that know the value by other names. */
export async function inField<Result>(field: string, check: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await check()
  } catch (error) {
    throw error instanceof WaggleError && error.code === 'invalid_input'
      ? Object.assign(error, { field })
      : error
  }
}
