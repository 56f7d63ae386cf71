import { after, ls, serve, task, WIRES } from './harness.js'

describe.each(WIRES)('%s', (provider) => {
  test.each([
    [400, 'bad_request', false],
    [401, 'auth', false],
    [402, 'quota', false],
    [403, 'auth', false],
    [404, 'unknown_model', false],
    [408, 'provider_unavailable', {}],
    [429, 'rate_limit', {}],
    [503, 'provider_unavailable', {}],
  ])('%i is %s, after one request', async (status, reason, retry) => {
    const model = await serve(provider, [{ status, errorMessage: 'Not\ntoday' }])
    const error = await model.call().catch((error) => error)

    expect({ reason: error.reason, retry: error.retry }).toEqual({ reason, retry })
    expect(error.message).toContain(`HTTP ${status}: Not today`)
    expect(model.requests).toHaveLength(1)
  })

  test.each([
    [{ cut: true }, /ended/],
    [{ errorMessage: 'Overloaded' }, /Overloaded/],
    [{ stall: true }, /WAGGLE_MODEL_IDLE_SECONDS/],
  ] as const)('a reply with %j is retried, not returned', async (reply, why) => {
    const model = await serve(provider, () => reply)
    const env = 'stall' in reply ? { WAGGLE_MODEL_IDLE_SECONDS: '0.1' } : {}
    await expect(model.call({}, { env })).rejects.toMatchObject({
      reason: 'provider_unavailable',
      retry: {},
      message: expect.stringMatching(why),
    })
  })

  test('an abort during a reply throws its reason', async () => {
    const model = await serve(provider, [{ stall: true }])
    const stop = new AbortController()
    const reason = new Error('The worker is stopping')
    await expect(model.call({}, { signal: stop.signal, onText: () => stop.abort(reason) })).rejects.toBe(
      reason,
    )
  })

  test.each([
    ['a call with no result', [0, 1, 0], /no result/],
    ['a result with no call', [0, 2], /follows no call/],
    ['an id used twice', [0, 1, 2, 1, 2, 2], /unique|follows no call/],
  ])('the scripted model rejects %s', async (_, order, why) => {
    const messages = after({ parts: [{ type: 'tool-call', id: 'a', ...ls }] })
    const model = await serve(provider, ['Unused'])
    await expect(model.call({ messages: order.map((index) => messages[index]) })).rejects.toThrow(why)
    expect(model.rejected).toHaveLength(1)
  })
})

test('the scripted model rejects blank text', async () => {
  const model = await serve('anthropic', ['Unused'])
  await expect(model.call({ messages: [{ ...task, text: ' ' }] })).rejects.toThrow(/non-empty/)
})

test('half of a surrogate pair is mended before it is sent', async () => {
  const model = await serve('anthropic', ['Done'])
  await model.call({ messages: [{ ...task, text: '🐝'.slice(0, 1) }] })
  expect(model.sent().messages[0].content[0].text).toBe('\ufffd')
})

test.each([
  ['anthropic', 400, 'prompt is too long: 210000 tokens > 200000 maximum', 'context_overflow'],
  ['openai', 400, "This model's maximum context length is 8192 tokens.", 'context_overflow'],
  ['openai-responses', 400, 'Your input exceeds the context window of this model.', 'context_overflow'],
  [
    'google',
    400,
    'The input token count (9) exceeds the maximum number of tokens allowed',
    'context_overflow',
  ],
  ['openai-compatible', 400, 'request (9000 tokens) exceeds the available context size', 'context_overflow'],
  ['openai-compatible', undefined, 'Context size has been exceeded.', 'context_overflow'],
  ['anthropic', 400, 'Your credit balance is too low to access the Anthropic API.', 'quota'],
  ['openai', 429, 'You exceeded your current quota, please check your plan', 'quota'],
  ['google', 429, 'You exceeded your current quota, please check your plan', 'rate_limit'],
  ['google', 400, 'API key not valid. Please pass a valid API key.', 'auth'],
] as const)('%s: %s %j is %s', async (provider, status, errorMessage, reason) => {
  const model = await serve(provider, [{ status, errorMessage }])
  await expect(model.call()).rejects.toMatchObject({ reason })
})

test.each([
  [{ 'retry-after': '7' }, { afterMs: 7000 }],
  [{ 'retry-after': '7', 'retry-after-ms': '6500' }, { afterMs: 6500 }],
  [{ 'retry-after': 'Wed, 21 Oct 2015 07:28:00 GMT' }, { afterMs: 0 }],
  [{ 'retry-after': new Date(Date.now() + 1e7).toUTCString() }, { afterMs: expect.closeTo(1e7, -6) }],
  [{ 'retry-after': 'soon' }, {}],
])('the wait is read from the headers (%#)', async (headers, retry) => {
  const model = await serve('anthropic', [{ status: 429, headers }])
  expect((await model.call().catch((error) => error)).retry).toEqual(retry)
})

test("a refused key's variable is named, and its value is not", async () => {
  const model = await serve('openai', ({ headers }) => ({ status: 401, errorMessage: headers.authorization }))
  const { message } = await model.call().catch((error) => error)
  expect(message).toContain('Set OPENAI_API_KEY')
  expect(message).not.toContain(model.env.OPENAI_API_KEY)
})

test('a server that has stopped is named', async () => {
  const model = await serve('openai-compatible', [])
  await model.close()
  await expect(model.call()).rejects.toMatchObject({
    reason: 'provider_unavailable',
    message: expect.stringContaining(model.env.WAGGLE_BASE_URL),
  })
})

test('a call that Gemini could not form is retried', async () => {
  const model = await serve('google', [{ calls: [ls], rawArguments: '{"comm' }])
  await expect(model.call()).rejects.toMatchObject({
    retry: {},
    message: expect.stringContaining('MALFORMED'),
  })
})

test('a script that has run out says so', async () => {
  const model = await serve('openai-compatible', [])
  await expect(model.call()).rejects.toThrow('The script has no reply 1')
})
