import { passesAfterMs } from '../../src/activities/step/failures.js'
import { StepError } from '../../src/domain/errors.js'
import { planWake } from '../../src/domain/run/wake.js'

const cause = { reason: 'rate_limit', message: 'Slow down.' } as const

test('by default the waits double from 20 s to 15 minutes, and end after 20 wakes', () => {
  const delays = Array.from({ length: 21 }, (_, wakes) => planWake(cause, wakes, 0, {}).delayMs)
  const seconds = [20, 40, 80, 160, 320, 640, ...Array(14).fill(900)]
  expect(delays).toEqual([...seconds.map((each) => each * 1000), undefined])
})

test('with `maxWakes: 0` a step parks with its plain cause', () => {
  expect(planWake(cause, 0, 0, { maxWakes: 0 })).toEqual({ cause })
})

test('a Retry-After counts for up to a week', () => {
  expect(planWake(cause, 0, 1e30, {}).delayMs).toBe(7 * 24 * 3_600_000)
})

test.each([
  ['store', {}, 0],
  ['store', false, undefined],
  ['rate_limit', { afterMs: 5 }, 5],
  ['unexpected', {}, undefined],
  ['quota', false, undefined],
] as const)('%s with the retry %j passes after %s ms', (reason, retry, expected) => {
  expect(passesAfterMs(new StepError(reason, '', retry))).toBe(expected)
})
