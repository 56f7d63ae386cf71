import { defaultPayloadConverter } from '@temporalio/common'
import fc from 'fast-check'
import { fitMemo } from '../../src/domain/run/fit-memo.js'
import { memoSchema } from '../../src/domain/run/memo.js'

/** A length-delimited protobuf field: its tag, its length as a varint, and its bytes. */
const framed = (bytes: number) => 1 + Math.ceil(Math.log2(bytes + 2) / 7) + bytes
const mapEntry = (key: string, bytes: number) => framed(framed(Buffer.byteLength(key)) + framed(bytes))

/** The size of Temporal's `Memo` message, which is what the server limits. */
const encodedBytes = (memo: object) =>
  Object.entries(memo).reduce((sum, [name, value]) => {
    const { metadata, data } = defaultPayloadConverter.toPayload(value)
    return sum + mapEntry(name, mapEntry('encoding', metadata.encoding.length) + framed(data?.length ?? 0))
  }, 0)

const text = fc
  .tuple(
    fc.constantFrom('a', '漢', '🐝', '"', '\u0001', '\ud83d', 'é\n'),
    fc.constantFrom(1, 199, 201, 400, 1500),
  )
  .map(([unit, length]) => unit.repeat(length))
const many = <Item>(item: fc.Arbitrary<Item>) =>
  fc.tuple(item, fc.constantFrom(0, 1, 2, 12)).map(([each, length]) => Array<Item>(length).fill(each))
const is = fc.constant

const memos = fc.record(
  {
    status: is('needs_input'),
    uid: is('0b0e7c0e-6a3c-4f0e-9d55-0c7f3f1f2a11'),
    planHash: is('0123456789ab'),
    ...Object.fromEntries(
      ['task', 'workspace', 'model', 'error', 'lastRefusal', 'next'].map((name) => [name, text]),
    ),
    plan: fc.record({ hash: is('0123456789ab'), text }),
    interrupted: fc.record({ reason: is('auth'), message: text, resumeWith: text }),
    questions: many(
      fc.record({
        id: is('q1'),
        agent: text,
        questions: is([{ question: '漢'.repeat(4000), options: ['🐝'.repeat(250)] }]),
      }),
    ),
    tasks: many(
      fc.record({
        id: is('1'),
        subject: text,
        description: text,
        status: is('pending'),
        blockedBy: many(is('2')),
      }),
    ),
    project: fc.record({
      counts: is({ total: 1, completed: 0, blocked: 0, skipped: 0, remaining: 1 }),
      table: text,
      sessions: many(
        fc.record({ key: text, status: is('blocked'), remarks: text.map((each) => [each, each]) }),
      ),
    }),
    checks: many(fc.record({ command: text, output: text, passed: is(false) })),
    verdicts: many(fc.record({ accepted: is(true), message: text })),
    notices: many(text),
    remarks: many(text),
  },
  { requiredKeys: ['status', 'uid', 'planHash'] },
)

test('any memo fits 32 kB, keeps its shape and its small fields, and loses nothing', () => {
  let cut = 0
  const property = fc.property(memos, (given) => {
    const { memo, whole } = fitMemo(given)
    const { excerpts = {}, ...fields } = memo
    expect(encodedBytes(memo)).toBeLessThan(32_000)
    expect(memoSchema.parse(memo)).toMatchObject({
      status: given.status,
      uid: given.uid,
      planHash: given.planHash,
    })
    expect(JSON.stringify({ ...fields, ...whole })).toBe(JSON.stringify(given))
    expect(Object.keys(excerpts)).toEqual(Object.keys(whole))
    if (memo.excerpts) cut++
  })
  fc.assert(property, { seed: 1, numRuns: 60 })
  expect(cut).toBeGreaterThan(30)
})

test('a memo that fits is left as it is', () => {
  const memo = { status: 'running', plan: { hash: 'a', text: 'x'.repeat(29_000) } }
  expect(fitMemo(memo)).toEqual({ memo, whole: {} })
})

test('the latest verdict stays, for the sender that waits for it', () => {
  const verdicts = Array.from({ length: 16 }, (_, index) => ({
    requestId: `r${index}`,
    message: '漢'.repeat(1000),
  }))
  const others = Object.fromEntries(['a', 'b', 'c', 'd', 'e'].map((name) => [name, 'x'.repeat(50_000)]))
  const kept = fitMemo({ ...others, verdicts }).memo.verdicts as typeof verdicts
  expect([kept.length < 16, kept.at(-1).requestId]).toEqual([true, 'r15'])
})

test('a change in the part that is cut changes the hash', () => {
  const hashWith = (middle: string) =>
    fitMemo({ error: ['x', 'x'].map((each) => each.repeat(50_000)).join(middle) }).memo.excerpts.error
  expect(hashWith('a')).not.toBe(hashWith('b'))
})
