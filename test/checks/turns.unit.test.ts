import { once } from 'node:events'
import { Turns } from '../../src/activities/checks/turns.js'

test('a check that hangs on the earlier files gives way to one that must run alone, and is repeated', async () => {
  const [turns, log] = [new Turns(), []]
  const before = turns.yielding(async (signal) => {
    log.push('before')
    if (log.length === 1) await once(signal, 'abort')
    signal.throwIfAborted()
    return 'known'
  })
  await turns.alone(async () => log.push('alone'))

  expect([await before, log]).toEqual(['known', ['before', 'alone', 'before']])
})
