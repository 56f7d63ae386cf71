import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { mapLimit } from './map-limit.js'

/** A mapping whose calls end only when the test ends them. */
async function begin(count, limit) {
  const state = { calls: [] }
  const call = () => new Promise((resolve, reject) => state.calls.push({ resolve, reject }))
  mapLimit(Array(count).fill('item'), limit, call).then(
    (value) => (state.end = { value }),
    (error) => (state.end = { error }),
  )
  state.settle = (index, how, value) => {
    state.calls[index][how](value)
    return sleep(5)
  }
  await sleep(5)
  return state
}

test('a free place is filled at once, and results keep their order', async () => {
  const run = await begin(3, 2)
  assert.equal(run.calls.length, 2)
  await run.settle(1, 'resolve', 'b')
  assert.equal(run.calls.length, 3)
  await run.settle(2, 'resolve', 'c')
  await run.settle(0, 'resolve', 'a')
  assert.deepEqual(run.end, { value: ['a', 'b', 'c'] })
})

test('a failure starts no more, and waits for calls under way', async () => {
  const run = await begin(5, 3)
  await run.settle(2, 'reject', 'first')
  await run.settle(0, 'reject', 'second')
  assert.equal(run.end, undefined)
  await run.settle(1, 'resolve')
  assert.deepEqual([run.end, run.calls.length], [{ error: 'first' }, 3])
})

test('a rejection with undefined is a failure', async () => {
  const run = await begin(2, 1)
  await run.settle(0, 'reject', undefined)
  assert.deepEqual([run.end, run.calls.length], [{ error: undefined }, 1])
})

test('plain values, and no items', async () => {
  assert.deepEqual(await mapLimit(['a', 'b'], 5, (item, index) => item + index), ['a0', 'b1'])
  assert.deepEqual(await mapLimit([], 1, String), [])
})

test('a throw', () =>
  assert.rejects(
    mapLimit(['{'], 1, (text) => JSON.parse(text)),
    SyntaxError,
  ))

test('a bad limit', async () => {
  for (const limit of [0, 1.5, NaN]) await assert.rejects(mapLimit([], limit, String), RangeError)
})
