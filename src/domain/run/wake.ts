/** When a step that failed for a cause that passes, such as a provider's outage, is tried again with no person. */
import { z } from 'zod'
import type { StopReason } from '../errors.js'
import { count } from '../text.js'
import type { Cause } from './memo.js'
import type { Settings } from './settings.js'

/** Waiting alone can mend these. `store` also stands for damaged data, so the error must allow a retry too. */
export const PASSING_REASONS: StopReason[] = ['rate_limit', 'provider_unavailable', 'store']

const DEFAULT_WAKE_DELAY = 20
/** About four hours, with the default delay. */
const DEFAULT_MAX_WAKES = 20
const MAX_BACKOFF_MS = 15 * 60_000
const MAX_RETRY_AFTER_MS = 7 * 24 * 3_600_000

/** A parked step's request to be woken. */
export const wakeRequestSchema = z.object({
  /** The workflow that waits, and which of its waits this is. */
  workflowId: z.string(),
  ticket: z.int(),
  /** The step's summary, by which it finds its count of wakes after continue-as-new. */
  step: z.string(),
  delayMs: z.number().positive().max(MAX_RETRY_AFTER_MS),
})
export type WakeRequest = z.infer<typeof wakeRequestSchema>

/** A request with the time at which it is due, in milliseconds since 1970. */
export type Wake = WakeRequest & { at: number }

/** How a step parks after `wakes` wakes that did not help. With no `delayMs`, it waits for a person. */
export function planWake(
  cause: Cause,
  wakes: number,
  retryAfterMs: number,
  { wakeDelay = DEFAULT_WAKE_DELAY, maxWakes = DEFAULT_MAX_WAKES }: Settings,
): { cause: Cause; delayMs?: number } {
  if (wakes >= maxWakes) {
    const message = `${cause.message} The run woke ${count(wakes, 'time')} to try again, and now waits to be resumed.`
    return { cause: wakes === 0 ? cause : { ...cause, message, wakes } }
  }
  const firstMs = wakeDelay * 1000
  const backoffMs = Math.min(firstMs * 2 ** wakes, Math.max(firstMs, MAX_BACKOFF_MS))
  return {
    cause: wakes === 0 ? cause : { ...cause, wakes },
    delayMs: Math.max(backoffMs, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS)),
  }
}
