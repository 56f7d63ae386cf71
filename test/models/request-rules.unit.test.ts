import { callsOf, textOf } from '../../src/domain/agent/messages.js'
import { CALL_WAS_TEXT } from '../../src/domain/agent/prompts.js'
import { after, ls, serve, shell, task, WIRES } from './harness.js'

const note = { role: 'user', text: 'Also count them' } as const
const foreignCall = after({ parts: [{ type: 'tool-call', id: 'foreign_id', ...ls }] })
const repliesIn = (body) => body.messages.filter(({ role }) => role === 'assistant')

describe('thinking that is bound to the request before it', () => {
  const model = 'anthropic:claude-sonnet-5-5'
  const script = [{ thinking: 'Look first', calls: [ls] }, 'Done']

  test.each([
    ['a compaction', (messages) => ({ messages: [{ ...task, text: 'A summary' }, ...messages.slice(1)] })],
    ['a change of mode', (messages) => ({ messages, system: 'Now execute.' })],
  ])('survives %s, in one request', async (_, changed) => {
    const server = await serve('anthropic', script)
    const messages = after(await server.call({}, { model }))
    expect(textOf((await server.call(changed(messages), { model })).parts)).toBe('Done')
    expect(server.requests).toHaveLength(2)
    expect(server.requests[1].body).toContain('Look first')
  })

  test('is refused by the scripted model without that setting, and is then left out', async () => {
    const server = await serve('anthropic', script)
    const messages = after(await server.call({}, { model }))
    const body = { ...server.sent(), thinking: undefined }
    const thinking = {
      type: 'thinking',
      thinking: 'Look first',
      ...messages[1].parts[0].providerData.anthropic,
    }
    const send = (system: string) =>
      fetch(`${server.origin}/v1/messages`, {
        method: 'POST',
        body: JSON.stringify({
          ...body,
          system: [{ type: 'text', text: system }],
          messages: [
            ...body.messages,
            { role: 'assistant', content: [thinking, { type: 'text', text: 'Looking' }] },
            { role: 'user', content: [{ type: 'text', text: 'Go on' }] },
          ],
        }),
      })
    expect((await send('Be brief.')).status).toBe(200)
    expect((await send('Now execute.')).status).toBe(400)

    const rule = (body) => JSON.stringify(body).includes('Look first') && server.rejected[0]
    const bedrock = await serve('bedrock', script, { rule })
    expect(textOf((await bedrock.call({ messages: after(await bedrock.call()) })).parts)).toBe('Done')
  })
})

describe.each(['openai-compatible', 'openai', 'ollama', 'openrouter'] as const)('%s', (provider) => {
  test("a note after a tool's result goes on, whatever the wording, and is refused only once", async () => {
    const rule = ({ messages }) =>
      messages.some(({ role }, index) => role === 'user' && messages[index - 1]?.role === 'tool') && 'Nein.'
    const model = await serve(provider, ['One', 'Two'], { rule })
    await model.call({ messages: [...foreignCall, note] })
    await model.call({ messages: [...foreignCall, note] })

    expect(model.rejected).toEqual(['Nein.'])
    expect(model.requests.at(-1).messages.at(-1)).toEqual(note)
  })

  const chunk = (delta: object) => ({ choices: [{ delta }] })
  const call = { index: 0, id: 'a', function: { name: shell.name, arguments: '{"command":"ls"}' } }
  const detail = { type: 'reasoning.text', index: 0, format: 'anthropic-claude-v1' }
  const encrypted = { type: 'reasoning.encrypted', index: 0, data: 'opaque' }

  test.each([
    [[{ reasoning_content: 'Look ' }, { reasoning_content: 'first' }], { reasoning_content: 'Look first' }],
    [[{ reasoning_content: '' }], { reasoning_content: '' }],
    [[{ reasoning_content: null }], {}],
    [[{ reasoning: 'Look first' }], { reasoning: 'Look first' }],
    [[{ content: '<think>Look first</think>' }], { content: '<think>Look first</think>\n\n' }],
    [
      [
        { reasoning: 'Look ', reasoning_details: [{ ...detail, text: 'Look ', signature: '' }] },
        { reasoning: 'first', reasoning_details: [{ ...detail, text: 'first' }] },
        { reasoning_details: [{ ...detail, signature: 'signed' }, encrypted] },
      ],
      {
        reasoning: 'Look first',
        reasoning_details: [{ ...detail, text: 'Look first', signature: 'signed' }, encrypted],
      },
    ],
  ])('reasoning goes back as it came (%#)', async (deltas, expected) => {
    const events = [
      ...deltas.map(chunk),
      { choices: [{ delta: { tool_calls: [call] }, finish_reason: 'stop' }] },
    ]
    const model = await serve(provider, [{ events }, 'Done'])
    await model.call({ messages: after(await model.call()) })

    expect(repliesIn(model.sent(1))).toEqual([
      { role: 'assistant', content: null, tool_calls: expect.any(Array), ...expected },
    ])
  })
})

test('a server that gave reasoning once gets the field on every turn', async () => {
  const model = await serve('openai-compatible', [{ thinking: 'Hm', calls: [ls] }, 'Done'])
  await model.call({ messages: [...after(await model.call()), ...foreignCall.slice(1)] })
  expect(repliesIn(model.sent(1)).map((each) => each.reasoning_content)).toEqual(['Hm', ''])
})

test.each([
  [
    'reasoning on a turn that had none',
    foreignCall,
    (reply) => !('reasoning_content' in reply) && 'The `reasoning_content` must be passed back to the API.',
  ],
  [
    'no reasoning',
    after({
      parts: [
        { type: 'reasoning', text: 'Hm' },
        { type: 'tool-call', id: 'a', ...ls },
      ],
    }),
    (reply) => 'reasoning_content' in reply && "property 'reasoning_content' is unsupported",
  ],
  [
    'ids of nine characters',
    foreignCall,
    ({ tool_calls: [{ id }] }) =>
      !/^[a-z\d]{9}$/i.test(id) && `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`,
  ],
])('a server that wants %s gets it after one refusal', async (_, messages, refusal) => {
  const model = await serve('openai-compatible', ['Done'], { rule: (body) => refusal(repliesIn(body)[0]) })
  expect(textOf((await model.call({ messages })).parts)).toBe('Done')
  expect(model.rejected).toHaveLength(1)
})

test('a call that came as text goes back as text, unless the model has made a real one', async () => {
  const written = `<tool_call>\n${JSON.stringify({ name: ls.name, arguments: ls.input })}\n</tool_call>`
  const model = await serve('openai-compatible', [`Looking.\n${written}`, 'Done', 'Done'])
  const messages = after(await model.call())
  await model.call({ messages })
  await model.call({ messages: [...foreignCall, ...messages.slice(1)] })

  expect(model.requests[1].messages.slice(1)).toEqual([
    { role: 'assistant', text: `Looking.\n${written}` },
    { role: 'user', text: '[Result of __shell__]\na.txt' },
  ])
  expect(model.requests[2].messages.slice(3)).toEqual([
    { role: 'assistant', text: 'Looking.', calls: [ls] },
    { role: 'tool', text: 'a.txt' },
  ])
})

test.each([
  ['openai-compatible', [task], true],
  ['openai-compatible', foreignCall, false],
  ['openai', [task], false],
] as const)(
  'after a call that it could not write, %s may be held to a call (%#)',
  async (provider, before, isHeld) => {
    const model = await serve(provider, [JSON.stringify({ name: ls.name, arguments: ls.input })])
    const attempt = {
      role: 'assistant',
      model: 'scripted',
      parts: [{ type: 'text', text: 'Like so: __shell__' }],
    }
    const reply = await model.call({ messages: [...before, attempt, { role: 'user', text: CALL_WAS_TEXT }] })

    expect(callsOf(reply.parts)).toMatchObject([ls])
    expect(model.sent().response_format?.json_schema.schema.anyOf[0].properties).toEqual(
      isHeld ? { name: { const: shell.name }, arguments: shell.parameters } : undefined,
    )
  },
)

const props = {
  default_generation_settings: { n_ctx: 8192 },
  chat_template_caps: { supports_tool_calls: false },
}
const WITH_NO_CALLS = { paths: { '/props': () => props } }

test('where the chat template has no calls, each reply is held to a call or, after a result, the answer', async () => {
  const script = [
    JSON.stringify({ name: ls.name, arguments: ls.input }),
    '{"answer": "One file"}',
    '{"answer": "Kept"}',
  ]
  const model = await serve('openai-compatible', script, WITH_NO_CALLS)
  const first = await model.call()
  const second = await model.call({ messages: after(first) })
  const withNoTools = await model.call({ tools: [] })

  expect(callsOf(first.parts)).toMatchObject([ls])
  expect([textOf(second.parts), textOf(withNoTools.parts)]).toEqual(['One file', '{"answer": "Kept"}'])
  const forms = (index) =>
    model.sent(index).response_format?.json_schema.schema.anyOf.map(({ required }) => required[0])
  expect([0, 1, 2].map(forms)).toEqual([['name'], ['name', 'answer'], undefined])
})

test('a constrained answer runs no call that it quotes, and a broken one goes back', async () => {
  const answer = `It holds:\n<tool_call>${JSON.stringify({ name: ls.name, arguments: ls.input })}</tool_call>`
  const model = await serve(
    'openai-compatible',
    [JSON.stringify({ answer }), '{"answer": "Done, I'],
    WITH_NO_CALLS,
  )
  expect((await model.call()).parts).toEqual([{ type: 'text', text: answer }])
  expect((await model.call()).problem).toMatch(/could not be read/)
})

test('bounds that are too large for a grammar are left out of schemas', async () => {
  const schemaWith = (text: object, line: object) => ({
    type: 'object',
    properties: { text, line, maxLength: { type: 'string', maxLength: 200 } },
  })
  const given = schemaWith(
    { minLength: 1, maxLength: 2000 },
    { minimum: 1, maximum: Number.MAX_SAFE_INTEGER },
  )
  const model = await serve('openai-compatible', ['{}'])
  await model.call({ tools: [{ ...shell, parameters: given }], responseSchema: given })

  const { tools, response_format } = model.sent()
  expect(tools[0].function.parameters).toEqual(schemaWith({ minLength: 1 }, { minimum: 1 }))
  expect(response_format.json_schema.schema).toEqual(tools[0].function.parameters)
})

test('a refusal that no fallback mends is reported, and teaches nothing', async () => {
  const refusal = { status: 400, errorMessage: 'No' }
  const model = await serve('openai-compatible', [refusal, refusal, 'Done'])
  const messages = [...foreignCall, note]
  await expect(model.call({ messages })).rejects.toMatchObject({ reason: 'bad_request' })
  await model.call({ messages })
  expect(model.requests.map(({ turn }) => turn)).toEqual([1, 2, 1])
})

test.each(WIRES)("%s gets a tool's top-level anyOf as one object", async (provider) => {
  const parameters = {
    $defs: {
      byId: { properties: { kind: { const: 'id' }, id: { type: 'number' } }, required: ['kind', 'id'] },
    },
    anyOf: [
      { $ref: '#/$defs/byId' },
      { properties: { kind: { const: 'name' }, name: { type: 'string' } }, required: ['kind', 'name'] },
    ],
  }
  const model = await serve(provider, ['Done'])
  await model.call({ tools: [{ ...shell, parameters }] })

  const properties = {
    kind: { anyOf: [{ const: 'id' }, { const: 'name' }] },
    id: { type: 'number' },
    name: { type: 'string' },
  }
  expect(model.requests[0].body).toContain(`"properties":${JSON.stringify(properties)}`)
  expect(model.requests[0].body).toContain('"required":["kind"]')
  expect(model.requests[0].body).toContain('{kind, id} or {kind, name}')
})

describe('effort', () => {
  const summarized = { type: 'adaptive', display: 'summarized' }
  const gemini = (thinkingConfig: object) => ({ generationConfig: { thinkingConfig } })

  test.each([
    ['anthropic', 'claude-sonnet-5-5', 'xhigh', { thinking: summarized, output_config: { effort: 'xhigh' } }],
    ['anthropic', 'claude-sonnet-5-5', 'none', { thinking: summarized, output_config: { effort: 'low' } }],
    [
      'anthropic',
      'claude-opus-4-6',
      'xhigh',
      { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } },
    ],
    ['anthropic', 'claude-sonnet-4-20250514', 'low', { thinking: { type: 'enabled', budget_tokens: 2048 } }],
    ['anthropic', 'claude-haiku-4-5', 'none', { thinking: { type: 'disabled' } }],
    ['openai-responses', 'gpt-5.5', 'high', { reasoning: { effort: 'high', summary: 'auto' } }],
    [
      'azure',
      'my-deployment',
      'low',
      { reasoning: { effort: 'low' }, include: ['reasoning.encrypted_content'] },
    ],
    ['google', 'gemini-3.8-flash', 'max', gemini({ thinkingLevel: 'high', includeThoughts: true })],
    ['vertex', 'gemini-2.5-flash', 'medium', gemini({ thinkingBudget: 8192, includeThoughts: true })],
    [
      'bedrock',
      'us.anthropic.claude-opus-4-7',
      'high',
      { additionalModelRequestFields: { thinking: summarized, output_config: { effort: 'high' } } },
    ],
    [
      'bedrock',
      'openai.gpt-oss-120b-1:0',
      'max',
      { additionalModelRequestFields: { reasoning_effort: 'high' } },
    ],
    ['bedrock', 'us.anthropic.claude-opus-4-1', 'high', { inferenceConfig: { maxTokens: 32_000 } }],
    [
      'bedrock',
      'us.anthropic.claude-sonnet-5',
      'none',
      { additionalModelRequestFields: { thinking: { type: 'disabled' } } },
    ],
    ['openrouter', 'a/b', 'low', { reasoning: { effort: 'low' } }],
    ['ollama', 'qwen3', 'none', { reasoning_effort: 'none' }],
    ['openai', 'gpt-5.5', 'medium', { reasoning_effort: 'medium' }],
  ] as const)('%s gives %s the setting for %s', async (provider, id, effort, expected) => {
    const model = await serve(provider, ['Done'])
    await model.call({ effort }, { model: model.env.WAGGLE_MODEL.replace(/:.*/, `:${id}`) })
    expect(model.sent()).toMatchObject(expected)
    expect(model.rejected).toEqual([])
  })

  test.each(WIRES)('with none, %s is sent no setting, and its reasoning streams apart', async (provider) => {
    const model = await serve(provider, [{ thinking: 'Look first', text: 'Done' }])
    const seen = { text: '', reasoning: '' }
    await model.call(
      {},
      { onText: (delta) => (seen.text += delta), onReasoning: (delta) => (seen.reasoning += delta) },
    )
    expect(seen).toEqual({ text: 'Done', reasoning: 'Look first' })
    expect(model.requests[0].body).not.toMatch(/effort|thinking/i)
  })

  test.each([
    ['ollama', (body) => body.reasoning_effort === 'max' && 'invalid reasoning value', /gets high/, 'high'],
    ['ollama', (body) => body.reasoning_effort && '"m" does not support thinking', /without one/, undefined],
  ] as const)(
    'a level that %s refuses is lowered or left out, with a notice',
    async (provider, rule, notice, sent) => {
      const model = await serve(provider, ['Done'], { rule })
      const notices = []
      await model.call({ effort: 'max' }, { onEffortRefused: (text) => notices.push(text) })
      expect(model.sent(model.requests.length - 1).reasoning_effort).toBe(sent)
      expect(notices).toEqual([expect.stringMatching(notice)])
    },
  )

  test('an account that may not see summaries keeps its effort', async () => {
    const rule = (body) =>
      body.reasoning.summary && 'Your organization must be verified to generate reasoning summaries'
    const model = await serve('openai-responses', ['Done'], { rule })
    await model.call({ effort: 'high' })
    expect(model.sent(1).reasoning).toEqual({ effort: 'high' })
  })
})
