import { stepKey } from '../../adapters/store/store.js'
import { acquireProcessLock, suspendedMessage } from '../../adapters/ipc/process-lock.js'
import type { Step } from './context.js'

/**
 * Runs a step under a cross-process lock. Temporal retries a step elsewhere when its process misses heartbeats, as a
 * suspended one does, though its command or model call is still running. The retry waits here until that process
 * finishes or dies, and then finds the stored result.
 */
export async function withStepLock(name: string, input: unknown, step: Step, work: () => Promise<unknown>) {
  let reportedPid: number | undefined
  const release = await acquireProcessLock(step.env, stepKey(step.uid, [name, input]), {
    signal: step.signal,
    onSuspended(pid) {
      if (pid !== reportedPid)
        step.emit({ type: 'notice', message: suspendedMessage(pid, 'is in the middle of a step') })
      reportedPid = pid
    },
  })
  return work().finally(release)
}
