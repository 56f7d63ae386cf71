// The shapes are those that opencode 1.19 and gemini-cli 0.72 send.
import { inputOf, isCovered, resultOf, titleOf, updatedCall } from '../../src/domain/agent/outside/calls.js'
import { planOf, replyOf } from '../../src/domain/agent/outside/reply.js'
import { addReported, NOTHING_REPORTED, usageIn } from '../../src/domain/agent/outside/usage.js'

const call = (fields: object) => ({ toolCallId: 'c', ...fields })

test('an edit that comes as two whole files is shown as the lines that differ', () => {
  const file = (middle: string) => `${'same\n'.repeat(20_000)}${middle}\nsame\n`
  const content = [{ type: 'diff', path: '/a', oldText: file('old'), newText: file('new\nnewer') }]
  expect(inputOf(call({ title: 'a', kind: 'edit', content }))).toEqual({
    ...{ title: 'a', path: '/a', line: 20_001 },
    ...{ oldText: 'old\n', newText: 'new\nnewer\n' },
  })
})

test('an update keeps the arguments that it does not repeat', () => {
  const before = call({ kind: 'execute', title: 'bash', rawInput: { command: 'ls' } })
  expect(titleOf(updatedCall(before, call({ rawInput: {}, kind: null })))).toBe('execute: ls')
})

test('a completed command with an exit code is an error', () => {
  const ended = (exit: number) => resultOf(call({ status: 'completed', rawOutput: { metadata: { exit } } }))
  expect([ended(0).isError, ended(3).isError]).toEqual([false, true])
})

test.each([
  ['execute', ['shell'], true],
  ['delete', ['write'], true],
  ['execute', ['edit'], false],
  ['other', ['shell'], undefined],
  ['other', [], false],
])('a call of the kind %s, with approvals for %j, is covered: %s', (kind, patterns, expected) => {
  expect(isCovered(call({ kind }), patterns)).toBe(expected)
})

test("opencode's todo list is its plan", () => {
  const todos = ['completed', 'pending', 'cancelled'].map((status) => ({ content: status, status }))
  const boundary = { type: 'call', call: { state: call({ kind: 'other', rawInput: { todos } }) } } as const
  const [part] = replyOf([], boundary, { id: 'c', isFirst: true }).parts
  expect(part.title).toBe('plan: 1 of 2 tasks done')
  expect(planOf(part).map(({ subject }) => subject)).toEqual(['completed', 'pending'])
})

test('usage that is absent or malformed counts as not reported, and one cost covers all steps', () => {
  expect([usageIn({}), usageIn({ usage: { inputTokens: -1 } })]).toEqual([NOTHING_REPORTED, NOTHING_REPORTED])
  const steps = [NOTHING_REPORTED, { ...NOTHING_REPORTED, cost: 2 }, NOTHING_REPORTED]
  expect(steps.reduce(addReported).cost).toBe(2)
})
