import type { Step } from '../step/context.js'

/** An outside agent has credentials, so any text that it sends may hold one. */
export const redacted = <Value extends object>(value: Value, { redact }: Step): Value =>
  JSON.parse(JSON.stringify(value), (_, each: unknown) =>
    typeof each === 'string' ? redact(each).toWellFormed() : each,
  ) as Value
