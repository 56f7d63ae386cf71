import { callsOf } from '../../src/domain/agent/messages.js'
import { windowNamedIn } from '../../src/domain/agent/window.js'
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
    // Vertex's SDK drops an error event.
    [{ errorMessage: 'Overloaded' }, provider === 'vertex' ? /ended/ : /Overloaded/],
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
  ['anthropic', 400, 'You have reached your specified API usage limits. You will regain access on', 'quota'],
  ['anthropic', 400, 'You have reached your specified workspace API usage limits.', 'quota'],
  ['anthropic', 429, "This request would exceed your account's monthly spend limit.", 'quota'],
  [
    'openai',
    429,
    'Rate limit reached for gpt-4o on tokens per min (TPM): Limit 30000, Used 29500',
    'rate_limit',
  ],
  ['bedrock', 429, 'Too many tokens, please wait before trying again.', 'rate_limit'],
  ['azure', 400, "The prompt triggered Azure OpenAI's content management policy.", 'filtered'],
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

test.each([
  ['google', { calls: [ls, ls], rawArguments: '{"comm' }],
  ['bedrock', { calls: [ls], finishReason: 'malformed_tool_use' }],
  ['openai-compatible', { text: 'Listing', finishReason: 'tool_calls' }],
  [
    'ollama',
    { status: 500, errorMessage: "error parsing tool call: raw='{', err=unexpected end of JSON input" },
  ],
  [
    'openai-compatible',
    { status: 400, errorBody: { error: { message: 'Failed', code: 'tool_use_failed' } } },
  ],
] as const)(
  'a call that %s could not read goes back to the model, and none runs (%#)',
  async (provider, reply) => {
    const { parts, problem } = await (await serve(provider, [reply])).call()
    expect(problem).toMatch(/could not be read/)
    expect(callsOf(parts)).toEqual([])
  },
)

test.each([
  ['google', 'OTHER'],
  ['openai-compatible', 'error'],
  ['openai-compatible', 'abort'],
  ['openai', 'insufficient_system_resource'],
  ['openrouter', 'error'],
  ['bedrock', 'malformed_model_output'],
] as const)('a reply from %s that ends with %s is tried again', async (provider, finishReason) => {
  const model = await serve(provider, [{ text: 'All done', calls: [ls], finishReason }])
  await expect(model.call()).rejects.toMatchObject({
    retry: {},
    message: expect.stringContaining(finishReason),
  })
})

test.each([
  ['eos', 'stop'],
  ['end_turn', 'stop'],
  ['model_length', 'length'],
  ['sensitive', 'filtered'],
])('the finish reason %s means %s', async (finishReason, finish) => {
  const model = await serve('openai-compatible', [{ text: 'Done', finishReason }])
  expect((await model.call()).finish).toBe(finish)
})

test.each([
  [
    'LM Studio',
    400,
    {
      error:
        'Trying to keep the first 6547 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens, which is not enough.',
    },
    4096,
  ],
  [
    'LM Studio',
    400,
    { error: 'The number of tokens to keep is greater than the context length.' },
    undefined,
  ],
  [
    'xAI',
    400,
    { error: "This model's maximum prompt length is 131072 but the request contains 537812 tokens." },
    131_072,
  ],
  [
    'Together',
    400,
    { message: "The input (9000 tokens) is longer than the model's context length (8192 tokens)." },
    8192,
  ],
  [
    'Together',
    422,
    { error: { message: 'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4097.' } },
    4097,
  ],
  ['Bedrock', 400, { message: 'Input is too long for requested model.' }, undefined],
  [
    'OpenAI',
    429,
    {
      error: {
        message:
          'Request too large for gpt-4o in organization o on tokens per min (TPM): Limit 30000, Requested 34307.',
      },
    },
    30_000,
  ],
])(
  'an overflow as %s words it is one, with the window that it names (%#)',
  async (_, status, errorBody, window) => {
    const model = await serve('openai-compatible', [{ status, errorBody }])
    const error = await model.call().catch((error) => error)
    expect(error.reason).toBe('context_overflow')
    expect(windowNamedIn(error.message)).toBe(window)
  },
)

test.each([
  ['azure', 404, 'The API deployment for this resource does not exist.', 'unknown_model', /azure:DEPLOYMENT/],
  ['azure', 401, 'Access denied due to invalid subscription key', 'auth', /Set AZURE_OPENAI_API_KEY/],
  [
    'bedrock',
    400,
    'The provided model identifier is invalid.',
    'unknown_model',
    /AWS_REGION.*inference profile/,
  ],
  ['bedrock', 403, 'The security token included in the request is invalid.', 'auth', /AWS_ACCESS_KEY_ID/],
  ['vertex', 404, 'Publisher Model was not found', 'unknown_model', /GOOGLE_CLOUD_LOCATION/],
  ['ollama', 404, "model 'scripted:1b' not found", 'unknown_model', /ollama pull scripted:1b/],
  ['openai-compatible', 500, 'tools param requires --jinja flag', 'bad_request', /cannot call tools/],
] as const)('%s: %s %j is %s, with its fix', async (provider, status, errorMessage, reason, fix) => {
  const model = await serve(provider, [{ status, errorMessage }])
  await expect(model.call()).rejects.toMatchObject({
    reason,
    retry: false,
    message: expect.stringMatching(fix),
  })
})

test('a script that has run out says so', async () => {
  const model = await serve('openai-compatible', [])
  await expect(model.call()).rejects.toThrow('The script has no reply 1')
})
