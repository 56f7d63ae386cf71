/** A step is one activity that a run schedules. These are its options and its failures. */
import {
  ApplicationFailure,
  rootCause,
  type ActivityFailure,
  type ActivityOptions,
} from '@temporalio/workflow'
import type { StopReason } from '../../domain/errors.js'
import type { Cause } from '../../domain/run/memo.js'

export const STEP_OPTIONS: ActivityOptions = {
  startToCloseTimeout: '25 hours',
  heartbeatTimeout: '5 seconds',
  // No limit on attempts, since crashes count as attempts. The activity counts real failures, and sets their delays.
  retry: { initialInterval: '100 milliseconds', maximumInterval: '1 second' },
  // So that cancelling needs no worker that runs activities.
  cancellationType: 'TRY_CANCEL',
}

export interface StepPolicy {
  /** Failures that the caller handles itself. They throw `StepFailed` and do not park the run. */
  giveUpOn?: (reason: StopReason) => boolean
  /** The path of the session or task that the step belongs to, which counts as parked when the step is. */
  part?: string
}

export class StepFailed extends ApplicationFailure {
  constructor(
    readonly reason: StopReason,
    message: string,
  ) {
    super(message, reason, true)
  }
}

/** For a cause that passes, the least time to wait for that. Undefined for any other. */
export function passesAfterMs({ cause }: ActivityFailure): number | undefined {
  const detail = cause instanceof ApplicationFailure ? cause.details?.[1] : undefined
  return typeof detail === 'number' ? detail : undefined
}

export function causeOf(error: ActivityFailure): Cause {
  const failure = error.cause instanceof ApplicationFailure ? error.cause : undefined
  const detail = failure?.details?.[0]
  return {
    reason: (failure?.type as StopReason | undefined) || 'unexpected',
    message: rootCause(error) ?? error.message,
    resumeWith: typeof detail === 'string' ? detail : undefined,
  }
}
