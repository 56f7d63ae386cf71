import { once } from 'node:events'
import { CheckLock } from '../../src/activities/checks/lock.js'

test('a check that hangs on the earlier files gives way to one that must run alone, and is repeated', async () => {
  const [lock, log] = [new CheckLock(), []]
  const before = lock.preemptible(async (signal) => {
    log.push('before')
    if (log.length === 1) await once(signal, 'abort')
    signal.throwIfAborted()
    return 'known'
  })
  await lock.exclusive(async () => log.push('alone'))

  expect([await before, log]).toEqual(['known', ['before', 'alone', 'before']])
})
