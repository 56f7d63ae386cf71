import type { Activities } from '../../activities/index.js'
import type { Gap } from '../../domain/research/sources.js'
import { oneLine } from '../../domain/text.js'
import type { Run } from '../run/run.js'
import { StepFailed } from '../run/step.js'

/** These failures are this machine's and the user can fix them, so they still park the run. */
const LOCAL_FAILURES = ['store', 'disk_full', 'paused', 'forbidden']

/** Step options that throw `StepFailed` for the failure of a source or a judge. */
export const UNLESS_LOCAL = { giveUpOn: (reason: string) => !LOCAL_FAILURES.includes(reason) }

/**
 * Runs a step that accesses a source. A failure is returned as a gap, so that research continues with the
 * other sources.
 */
export async function sourceStep<Result>(
  run: Run,
  what: Gap['what'],
  subject: string,
  step: (steps: Activities) => Promise<Result>,
): Promise<Result | { gap: Gap }> {
  const summary = oneLine(`${what} ${subject}`, 120)
  try {
    // Only the host has the user's databases.
    return await step(
      what === 'query' ? run.onHost(summary, UNLESS_LOCAL) : run.anywhere(summary, UNLESS_LOCAL),
    )
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error
    return { gap: { kind: 'failed', what, subject, reason: error.message } }
  }
}
