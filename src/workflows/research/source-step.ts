import type { Activities } from '../../activities/index.js'
import type { Gap } from '../../domain/research/sources.js'
import { oneLine } from '../../domain/text.js'
import { StepFailed, type Run } from '../run/run.js'

/** These are no fault of a source, and a person can mend them. */
const OWN_FAULTS = ['store', 'disk_full']

/** One step that reaches a source. Its failure is a gap: research goes on with the other sources. */
export async function sourceStep<Result>(
  run: Run,
  what: Gap['what'],
  subject: string,
  step: (steps: Activities) => Promise<Result>,
): Promise<Result | { gap: Gap }> {
  const summary = oneLine(`${what} ${subject}`, 120)
  const policy = { giveUpOn: (reason: string) => !OWN_FAULTS.includes(reason) }
  try {
    // Only the host has the user's databases.
    return await step(what === 'query' ? run.onHost(summary, policy) : run.anywhere(summary, policy))
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error
    return { gap: { kind: 'failed', what, subject, reason: error.message } }
  }
}
