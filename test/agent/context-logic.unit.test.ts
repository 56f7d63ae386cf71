import fc from 'fast-check'
import { agentModel } from '../../src/activities/agent/agent-model.js'
import { planCompaction, sizeOfPinned } from '../../src/domain/agent/compaction.js'
import type { Message } from '../../src/domain/agent/messages.js'
import { buildRequest, estimateTokens } from '../../src/domain/agent/request.js'
import { summaryRequest } from '../../src/domain/agent/summary.js'
import { isFull, sizeOf, windowNamedIn } from '../../src/domain/agent/window.js'
import { serve, shell, WIRES } from '../models/harness.js'

const user = (text: string): Message => ({ role: 'user', text })
const reply = (...parts): Message => ({ role: 'assistant', model: 'a', parts })
const turn = (results: string[], name = 'tool', input = {}): Message[] => [
  reply(...results.map((_, index) => ({ type: 'tool-call', id: `c${index}`, name, input }))),
  ...results.map((text, index) => ({ role: 'tool', callId: `c${index}`, name, text, isError: false })),
]
const compacted = (messages: Message[], room: number, more = {}) =>
  planCompaction({ messages, tasks: [], ...more }, room).withSummary('In short')
const filler = Array.from({ length: 20 }, () => turn(['x'.repeat(600)])).flat()

describe('a compaction', () => {
  test('always fits, keeps what is pinned, and parts no call from its result', () => {
    const text = fc.tuple(fc.constantFrom('a', '"\n', '蜂', '🐝'), fc.nat(3000)).map(([s, n]) => s.repeat(n))
    const step = fc.oneof(
      fc.array(text, { minLength: 1, maxLength: 4 }).map((results) => turn(results)),
      text.map((content) => turn(['ok'], 'write', { content })),
      text.map((words) => [user(words), ...turn(['ok'])]),
    )
    const holds = fc.property(
      fc.array(step),
      fc.integer({ min: 200, max: 20_000 }),
      text,
      (steps, room, summary) => {
        const messages = [user('The task'), ...steps.flat()]
        const conversation = { messages, request: 'The task', tasks: [], draft: 'The draft' }
        const { older, summaryTokens, withSummary } = planCompaction(conversation, room)
        const after = withSummary(summary)
        expect(after[0]).toBe(messages[0])
        expect(after.filter((message) => message.text?.includes('The draft'))).toHaveLength(1)
        expect(sizeOf(after)).toBeLessThanOrEqual(sizeOfPinned(conversation) + room)
        expect(after.flatMap((message) => message.callId ?? [])).toEqual(
          after.flatMap((message) => message.parts?.map(({ id }) => id) ?? []),
        )
        expect(estimateTokens(summaryRequest(older, summaryTokens, room + 300))).toBeLessThan(room + 300)
      },
    )
    fc.assert(holds, { seed: 1, numRuns: 60 })
  })

  test("keeps the user's words through a second one, and replaces the first's summary and tasks", () => {
    const words = ['First run', 'This run', 'Question: Which?\nAnswer: Blue', 'A note']
    const task = (status) => [{ id: '1', subject: 'Paint', description: 'Twice', status, blockedBy: [] }]
    const messages = [
      user(words[0]),
      ...filler,
      user(words[1]),
      ...turn([words[2]], '__ask_user__'),
      user(words[3]),
    ]
    const once = compacted([...messages, ...filler], 2000, { request: words[1], tasks: task('pending') })
    const twice = compacted([...once, ...filler], 2000, { request: words[1], tasks: task('completed') })
    expect(twice.filter(({ role }) => role === 'user').map(({ text }) => text)).toEqual([
      ...words,
      expect.stringContaining('In short'),
      'Your task list:\n#1 [completed] Paint\n\n#1: Twice',
    ])
    expect(twice.slice(-2)).toEqual(filler.slice(-2))
  })

  test("drops the oldest notes first, and never the run's request or a note that is unread", () => {
    const [request, old, recent, unread] = ['r', 'o', 'n', 'u'].map((letter) => user(letter.repeat(1200)))
    const messages = [user('First'), request, old, recent, ...filler, unread]
    const after = compacted(messages, 2000, { request: request.text })
    expect([request, old, recent, unread].map((each) => after.includes(each))).toEqual([
      true,
      false,
      true,
      true,
    ])
  })

  test('cuts only the long results of a turn that alone is too large', () => {
    const after = compacted([user('Go'), ...turn(['short', `start${'x'.repeat(24_000)}end`])], 2000)
    expect(after.slice(2).map(({ text }) => text)).toEqual([
      'short',
      expect.stringMatching(/^startx+\n\[\d+ characters left out.*\]\nx+end$/),
    ])
  })
})

test("size is the provider's count and what was added since, or else an estimate", () => {
  const request = { system: '', tools: [], messages: [user('Go'), ...filler] }
  const fullAt = (inputTokens, tokens) =>
    isFull(request, { inputTokens, outputTokens: 10 }, { tokens, isCapped: false })
  expect([fullAt(7700, 10_000), fullAt(7900, 10_000)]).toEqual([false, true])
  expect([fullAt(0, 10_000), fullAt(0, 5000), fullAt(100, 5000)]).toEqual([false, true, false])
})

test.each([
  ['prompt is too long: 210000 tokens > 200000 maximum', 200_000],
  ["This model's maximum context length is 8,192 tokens. However, you requested 9000", 8192],
  ['The input token count (9) exceeds the maximum number of tokens allowed (1048576).', 1_048_576],
  ['request (9000 tokens) exceeds the available context size (4096 tokens)', 4096],
  ['Context size has been exceeded.', undefined],
])('the window in "%s" is %s', (error, tokens) => expect(windowNamedIn(error)).toBe(tokens))

describe("an agent's model", () => {
  const choose = (spec, settings, learned?) =>
    agentModel(spec, learned, { settings, env: { ANTHROPIC_API_KEY: 'k' }, toolbox: { models: new Map() } })
  const all = { model: 'ollama:main', planModel: 'ollama:plan', subAgentModel: 'ollama:sub' }

  test.each([
    [{ access: 'write' }, all, 'main'],
    [{ access: 'plan' }, all, 'plan'],
    [{ access: 'read' }, all, 'plan'],
    [{ access: 'read', subAgent: 'explore' }, all, 'sub'],
    [{ access: 'read', subAgent: 'explore' }, { ...all, subAgentModel: undefined }, 'main'],
    [{ access: 'write', subAgent: 'own', model: 'ollama:own' }, all, 'own'],
  ])('follows its role: %j', async (spec, settings, name) => {
    expect((await choose(spec, settings)).model).toBe(`ollama:${name}`)
  })

  test('has the set window, else the known one, and a learned one only until either changes', async () => {
    const model = 'anthropic:claude-haiku-4-5'
    const learned = { model, stated: 200_000, tokens: 900 }
    const windowOf = async (...given) => (await choose({ access: 'write' }, ...given)).window
    expect(await windowOf({ model })).toBe(200_000)
    expect(await windowOf({ model }, learned)).toBe(900)
    expect(await windowOf({ model, maxContextTokens: 5000 }, learned)).toBe(5000)
    expect(await windowOf(all, learned)).toBe(Infinity)
  })
})

describe.each(WIRES)('%s accepts', (provider) => {
  const thought = { type: 'reasoning', text: 'Hm', providerData: { anthropic: { signature: 'other' } } }
  const history = [
    ...turn(['half \ud83d'], 'no.such tool', { '\udc1d': ['\ud83d'] }),
    user('One'),
    user('Two \ud83d'),
    reply(thought, { type: 'text', text: 'Said' }),
    ...turn(['', 'b']),
    reply({ type: 'text', text: 'Cut' }, thought),
  ]

  test.each([[[shell]], [[]]])('a history that breaks every rule of form, with tools %#', async (tools) => {
    const model = await serve(provider, ['Done'])
    await model.call(buildRequest({ system: 'Half \ud83d', tools }, history, model.env.WAGGLE_MODEL))
    expect(model.rejected).toEqual([])
    for (const kept of ['half �', 'One', 'Two �', 'Said', 'Cut'])
      expect(model.requests[0].body).toContain(kept)
  })
})

test('Anthropic gets a cache marker where the request before ended', async () => {
  const model = await serve('anthropic', ['Done'])
  const messages = [user('Go'), ...turn(['a']), ...turn(Array(15).fill('b'))]
  await model.call(buildRequest({ system: '', tools: [shell] }, messages, 'a'))
  const marked = model.sent().messages.map(({ content }) => 'cache_control' in content.at(-1))
  expect(marked).toEqual([false, false, true, false, true])
})
