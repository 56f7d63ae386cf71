import { callsOf, modelReplySchema, textOf } from '../../src/domain/agent/messages.js'
import { REDACTED } from '../support/scripted-model/index.js'
import { after, ls, serve, shell, task, WIRES } from './harness.js'

describe.each([...WIRES, 'ollama' as const])('%s', (provider) => {
  test('streams text and counts tokens', async () => {
    const model = await serve(provider, [
      { text: 'Two 🐝 files', tokens: { input: 90, output: 7, cached: 60 } },
    ])
    const deltas = []
    const reply = await model.call({}, { onText: (delta) => deltas.push(delta) })

    expect(deltas).toEqual(['Two 🐝 ', 'files'])
    expect(textOf(reply.parts)).toBe('Two 🐝 files')
    expect(reply.finish).toBe('stop')
    expect(reply.tokens).toEqual({
      inputTokens: 90,
      outputTokens: 7,
      cacheReadTokens: 60,
      cacheWriteTokens: 0,
    })
    expect(model.requests).toMatchObject([{ system: 'Be brief.', tools: [shell.name], messages: [task] }])
  })

  test('sends back calls made together, an unknown tool among them, with their results', async () => {
    const calls = [ls, { name: 'unheard_of', input: {} }]
    const model = await serve(provider, [{ thinking: 'Look first', text: 'Looking', calls }, 'Done'])
    const reply = await model.call()
    await model.call({ messages: after(reply) })

    expect(modelReplySchema.parse(reply)).toEqual(reply)
    expect(callsOf(reply.parts)).toMatchObject(calls)
    expect(model.requests[1].messages).toEqual([
      task,
      { role: 'assistant', text: 'Looking', calls },
      { role: 'tool', text: 'a.txt' },
      { role: 'tool', text: 'a.txt' },
    ])
  })

  test("accepts another model's calls, no tools and no system prompt", async () => {
    const model = await serve(provider, ['Done'])
    const messages = after({ parts: [{ type: 'tool-call', id: 'foreign', ...ls }] })
    expect(textOf((await model.call({ messages, tools: [], system: '' })).parts)).toBe('Done')
  })

  test('asks for a response schema in words when the server refuses it', async () => {
    const responseSchema = { type: 'object', properties: { verdict: { type: 'string' } } }
    const model = await serve(provider, [{ status: 400 }, '{"verdict":"yes"}'])
    const reply = await model.call({ responseSchema, tools: [] })

    expect(textOf(reply.parts)).toBe('{"verdict":"yes"}')
    expect(model.requests[0].system).toBe('Be brief.')
    expect(model.requests[0].body).toContain('"verdict":')
    expect(model.requests[1].system).toContain(JSON.stringify(responseSchema))
    expect(model.requests[1].body).not.toContain('"verdict":')
  })
})

describe.each(WIRES.filter((provider) => provider !== 'google' && provider !== 'vertex'))(
  'unreadable arguments from %s',
  (provider) => {
    test.each([
      ['{"command":"rm -r', 'length', /cut off/],
      ['', 'length', /cut off/],
      ['["ls"]', undefined, /not a valid JSON object/],
    ] as const)('%j', async (rawArguments, finish, why) => {
      const model = await serve(provider, [{ calls: [ls, ls], rawArguments, finish }, 'Sorry'])
      const reply = await model.call()
      await model.call({ messages: after(reply) })

      expect(reply.finish).toBe(finish ?? 'stop')
      expect(callsOf(reply.parts).map(({ input, unreadable }) => ({ input, unreadable }))).toEqual([
        { input: ls.input },
        { input: {}, unreadable: expect.stringMatching(why) },
      ])
    })
  },
)

test.each([
  ['anthropic', 'Look first', /"thinking":"Look first","signature":"[^"]{44}"/],
  ['anthropic', '', /"thinking":"","signature":"[^"]{44}"/],
  ['anthropic', REDACTED, /"redacted_thinking","data":"[^"]{44}"/],
  ['openai-responses', 'Look first', /"encrypted_content":"[^"]{44}"/],
  ['google', 'Look first', /"thoughtSignature":"[^"]{44}"/],
] as const)(
  '%s gets its signed thinking %j back, which no other model takes',
  async (provider, thinking, signed) => {
    const model = await serve(provider, [{ thinking, calls: [ls] }, 'Done'])
    const messages = after(await model.call())
    await model.call({ messages })
    expect(model.requests[1].body).toMatch(signed)

    const other = model.call({ messages }, { model: `${model.env.WAGGLE_MODEL}-2` })
    await expect(other).rejects.toMatchObject({ reason: 'bad_request' })
    expect(model.rejected).toHaveLength(1)
  },
)

test('Anthropic gets cache markers on the system prompt, and at the ends of this request and the last', async () => {
  const model = await serve('anthropic', ['Done'])
  await model.call({ messages: after({ parts: ['a', 'b'].map((id) => ({ type: 'tool-call', id, ...ls })) }) })

  const { system, messages, max_tokens } = model.sent()
  expect(system[0].cache_control).toEqual({ type: 'ephemeral' })
  expect(messages.at(-1).content.at(-1).cache_control).toEqual({ type: 'ephemeral' })
  expect(messages[0].content.at(-1).cache_control).toEqual({ type: 'ephemeral' })
  expect(model.requests[0].body.match(/cache_control/g)).toHaveLength(3)
  expect(max_tokens).toBe(32_000)
})

test('OpenAI stores nothing, and leaves optional arguments optional', async () => {
  const model = await serve('openai-responses', ['Done'])
  await model.call()
  expect(model.sent()).toMatchObject({ store: false, tools: [{ strict: false }] })
})

test('Gemini gets schemas that its OpenAPI subset cannot hold', async () => {
  const parameters = { type: 'object', properties: { level: { enum: [1, 'max'] }, any: { type: 'array' } } }
  const model = await serve('google', ['Done'])
  await model.call({ tools: [{ ...shell, parameters: { $schema: 'draft', ...parameters } }] })
  expect(model.sent().tools[0].functionDeclarations[0].parametersJsonSchema).toEqual(parameters)
})

test.each([
  ['openai-compatible', {}, undefined],
  ['openai-compatible', { WAGGLE_API_KEY: 'own\r' }, 'Bearer own'],
  ['ollama', {}, undefined],
  ['openai', { OPENAI_API_KEY: '' }, undefined],
] as const)('%s with %j is sent no other key', async (provider, env, authorization) => {
  const model = await serve(provider, ['Done'])
  process.env.OPENAI_API_KEY = 'of-the-process'
  try {
    await model.call({}, { env: { OPENAI_API_KEY: 'of-openai', ANTHROPIC_API_KEY: 'of-anthropic', ...env } })
  } finally {
    delete process.env.OPENAI_API_KEY
  }
  expect(model.requests[0].headers.authorization).toBe(authorization)
})

test('a model that may be silent for an hour is reached too', async () => {
  const model = await serve('openai-compatible', ['Done'])
  const reply = await model.call({}, { env: { WAGGLE_MODEL_IDLE_SECONDS: '3600' } })
  expect(textOf(reply.parts)).toBe('Done')
})
