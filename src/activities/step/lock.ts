import { stepKey } from '../../adapters/store/store.js'
import { acquireProcessLock, suspendedMessage } from '../../adapters/ipc/process-lock.js'
import type { Step } from './context.js'

/**
 * Temporal gives a step to a second process when the first is silent, as a suspended one is, though its command
 * or model call goes on. So the second waits for the first to finish or die, and then finds what it stored.
 */
export async function withStepLock(name: string, input: unknown, step: Step, work: () => Promise<unknown>) {
  let told: number | undefined
  const release = await acquireProcessLock(step.env, stepKey(step.uid, [name, input]), {
    signal: step.signal,
    onSuspended(pid) {
      if (pid !== told)
        step.emit({ type: 'notice', message: suspendedMessage(pid, 'is in the middle of a step') })
      told = pid
    },
  })
  return work().finally(release)
}
