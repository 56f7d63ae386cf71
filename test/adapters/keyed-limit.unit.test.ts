import { setImmediate as settle } from 'node:timers/promises'
import { keyedLimit } from '../../src/adapters/keyed-limit.js'

/** Jobs that run until the test finishes them. */
function jobs(concurrency?: number) {
  const limit = keyedLimit(concurrency)
  const started: string[] = []
  const finishers = new Map<string, () => void>()
  return {
    started,
    add: (key: string, name: string) =>
      void limit(key, () => {
        started.push(name)
        return new Promise<void>((resolve) => finishers.set(name, resolve))
      }),
    async finish(name: string) {
      finishers.get(name)?.()
      await settle()
    },
  }
}

test('work on one key runs in order, and holds up no other key', async () => {
  const { started, add, finish } = jobs()
  for (const name of ['a1', 'a2', 'b1']) add(name.charAt(0), name)
  await settle()
  expect(started).toEqual(['a1', 'b1'])
  await finish('a1')
  add('a', 'a3')
  await settle()
  expect(started).toEqual(['a1', 'b1', 'a2'])
  await finish('a2')
  expect(started.at(-1)).toBe('a3')
})

test('a key runs as many jobs at once as its concurrency allows', async () => {
  const { started, add, finish } = jobs(2)
  for (const name of ['1', '2', '3']) add('host', name)
  await settle()
  expect(started).toEqual(['1', '2'])
  await finish('2')
  expect(started).toEqual(['1', '2', '3'])
})

test('a failure reaches its own caller, and frees the key', async () => {
  const limit = keyedLimit()
  const failing = limit('a', () => Promise.reject(new Error('broken')))
  const next = limit('a', () => Promise.resolve('done'))
  await expect(failing).rejects.toThrow('broken')
  expect(await next).toBe('done')
})
