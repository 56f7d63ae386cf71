import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setImmediate as tick } from 'node:timers/promises'
import { mapLimit } from './map-limit.js'

test('runs two at a time', async () => {
  let running = 0
  const results = await mapLimit([1, 2, 3, 4], 2, async (n) => {
    assert.ok(++running <= 2)
    await tick()
    running--
    return n * 2
  })
  assert.deepEqual(results, [2, 4, 6, 8])
})
