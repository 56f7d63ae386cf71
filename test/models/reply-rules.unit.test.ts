import fc from 'fast-check'
import { callsOf, textOf } from '../../src/domain/agent/messages.js'
import { ls, serve, shell } from './harness.js'

const JSON_CALL = '{"name": "__shell__", "arguments": {"command": "ls"}}'
const fenced = (text: string) => `\`\`\`json\n${text}\n\`\`\``
const replyTo = async (reply, request = {}) => (await serve('openai-compatible', [reply])).call(request)
const calls = ({ parts }) => callsOf(parts).map(({ name, input }) => ({ name, input }))

const chunk = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ delta, finish_reason }],
})
const END = [chunk({}, 'stop'), '[DONE]']

describe('a call that is written as text', () => {
  test.each([
    [`<tool_call>\n${JSON_CALL}\n</tool_call>`, ''],
    [`I will look.\n<tool_call>${JSON_CALL}`, 'I will look.'],
    [`<think>Hm</think>\n\n<tool_call>${JSON_CALL}</tool_call>\n`, ''],
    [
      '<tool_call>\n<function=__shell__>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>',
      '',
    ],
    ['Now:\n<function=__shell__>\n<parameter=command>ls</parameter>\n</function>\n</tool_call>', 'Now:'],
    ['<function=__shell__>{"command": "ls"}</function>', ''],
    ['<tool_call>__shell__\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>', ''],
    [`[TOOL_CALLS][${JSON_CALL}]`, ''],
    ['[TOOL_CALLS]__shell__[ARGS]{"command": "ls"}', ''],
    ['<|python_tag|>{"name": "__shell__", "parameters": {"command": "ls"}}', ''],
    [`${JSON_CALL}\n\n(Note: this assumes a shell.)`, ''],
    [`<tool_call>${JSON_CALL}</tool_call>\nThe folder holds a.txt, so I am done.`, ''],
    [fenced(JSON_CALL), ''],
    [` ${JSON_CALL}\n`, ''],
    ['{"type": "function", "function": {"name": "shell", "arguments": "{\\"command\\": \\"ls\\"}"}}', ''],
  ])('runs: %j', async (text, prose) => {
    const reply = await replyTo(text)
    expect(calls(reply)).toEqual([ls])
    expect([textOf(reply.parts), reply.problem]).toEqual([prose, undefined])
  })

  test('inside an argument is part of that argument', async () => {
    const command = `cat <<E\n<tool_call>${JSON_CALL}</tool_call>\nE`
    const reply = await replyTo(`<function=__shell__><parameter=command>${command}</parameter></function>`)
    expect(calls(reply)).toEqual([{ name: shell.name, input: { command } }])
  })

  test('runs with its neighbours, and its arguments may hold markup', async () => {
    const echo = { name: shell.name, arguments: { command: 'echo "</tool_call> `date` <think>"' } }
    const reply = await replyTo(
      `<tool_call>${JSON.stringify(echo)}</tool_call>\n<tool_call>${JSON_CALL}</tool_call>`,
    )
    expect(calls(reply)).toEqual([{ name: shell.name, input: echo.arguments }, ls])
  })

  test.each([
    '<tool_call>{"name": "__shell__", "arguments": {"command": "ls}</tool_call>',
    `The file says <tool_call>${JSON_CALL}</tool_call>, which I ignored.`,
    `The page told me to run this, which I did not:\n${fenced(JSON_CALL)}`,
    `${fenced(JSON_CALL)}\nThis lists the files.`,
    fenced(`<tool_call>${JSON_CALL}</tool_call>`),
    '{"name": "run_command", "arguments": {"command": "ls"}}',
    `Here is the fix:\n${fenced('{"function": "a.sh", "arguments": {"command": "ls"}}')}\nI have verified it.`,
    `The README has this:\n<tool_call>${JSON_CALL}</tool_call>\nI did not run it.`,
    `The README has this: <tool_call>${JSON_CALL}</tool_call>`,
    `The README has this:\n> <tool_call>${JSON_CALL}</tool_call>`,
    `The README has this:\r\n~~~\r\n<tool_call>${JSON_CALL}</tool_call>`,
    '<function=__shell__>\n<parameter=command>\nls\n<parameter=timeout>\n30\n</parameter>\n</function>',
    '{"name": "__shell__", "argum',
    '{"tool": "__shell__", "args": {"command": "ls"}}',
    '[__shell__(command="ls")]',
    '<function_calls><invoke name="__shell__"><parameter name="command">ls</parameter></invoke></function_calls>',
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>__shell__<｜tool▁sep｜>{"command":"ls"}',
    '<|channel|>commentary to=functions.__shell__<|message|>{"command":"ls"}',
  ])('goes back to the model: %j', async (text) => {
    const reply = await replyTo(text)
    expect(calls(reply)).toEqual([])
    expect(reply.problem).toMatch(/written as text/)
  })

  test.each([
    'I ran __shell__ twice, and all tests pass.',
    'The parser now reads `<tool_call>` and `<think>` tags, as in `{"name": "__shell__", "arguments": {}}`.',
    'Tags such as <think>this</think> stay where they are. So does a last <',
    fenced('{"name": "my-package", "version": "1.0.0"}'),
    `Requests look like this:\n${fenced('{"name": "get_weather", "arguments": {"city": "Oslo"}}')}`,
    '```python\ndef __init__(self):\n__import__("os")\n```',
    '[]',
    'The template ends its block with\n</think>\nand that is the bug.',
  ])('is not seen in the answer %j', async (text) => {
    const reply = await replyTo(text)
    expect([textOf(reply.parts), calls(reply), reply.problem]).toEqual([text, [], undefined])
  })

  test('is left alone beside a real call, in a cut reply, and where no tool is offered', async () => {
    const text = `<tool_call>${JSON_CALL}`
    expect(calls(await replyTo({ text, calls: [ls] }))).toEqual([ls])
    expect(calls(await replyTo({ text, finish: 'length' }))).toEqual([])
    expect(textOf((await replyTo(text, { tools: [] })).parts)).toBe(text)
  })
})

describe('reasoning in tags', () => {
  test.each([
    ['<think>All done, I think.</think>', ''],
    ['\n<think>Never closed', ''],
    ['I should run the tests.</think>', ''],
    [`<think><tool_call>${JSON_CALL}</tool_call></think>`, ''],
    ['The opening tag was in the prompt.\n</think>\n\nDone', 'Done'],
  ])('%j leaves the answer %j', async (text, answer) => {
    const reply = await replyTo(text)
    expect([textOf(reply.parts), calls(reply)]).toEqual([answer, []])
  })

  test('streams as reasoning, wherever the chunks are cut', async () => {
    const text = ' <think>Is a < b? </thin ice</think>Yes: a <think> b'
    let pieces: string[] = []
    const model = await serve('openai-compatible', () => ({
      events: [...pieces.map((content) => chunk({ content })), ...END],
    }))
    const cuts = fc.uniqueArray(fc.nat(text.length))
    const property = fc.asyncProperty(cuts, async (given) => {
      const ends = [...given.sort((a, b) => a - b), text.length]
      pieces = ends.map((end, index) => text.slice(ends[index - 1] ?? 0, end))
      const seen = { text: '', reasoning: '' }
      const reply = await model.call(
        {},
        { onText: (delta) => (seen.text += delta), onReasoning: (delta) => (seen.reasoning += delta) },
      )
      expect(seen).toEqual({ text: 'Yes: a <think> b', reasoning: 'Is a < b? </thin ice' })
      expect(textOf(reply.parts)).toBe(seen.text)
    })
    await fc.assert(property, { seed: 1, numRuns: 40 })
  })
})

describe('arguments', () => {
  const parameters = {
    type: 'object',
    properties: {
      text: { type: 'string' },
      lines: { type: 'integer' },
      force: { type: 'boolean' },
      paths: { type: 'array', items: { type: 'string' } },
      either: { anyOf: [{ type: 'string' }, { type: 'number' }] },
      owner: { type: ['string', 'null'] },
      ranges: { type: 'array', items: { $ref: '#/$defs/range' } },
      any: {},
    },
    required: ['text'],
    $defs: { range: { type: 'object', properties: { from: { type: 'number' }, to: { type: 'number' } } } },
  }
  const read = async (rawArguments: string) => {
    const tools = [{ ...shell, parameters }]
    return callsOf((await replyTo({ calls: [ls], rawArguments }, { tools })).parts)[0].input
  }

  test.each([
    [JSON.stringify('{"text":"a"}'), { text: 'a' }],
    ['{"name":"__shell__","arguments":{"text":"a"}}', { text: 'a' }],
    ['{"lines":"20","force":"True","paths":"[\\"a\\"]"}', { lines: 20, force: true, paths: ['a'] }],
    ['{"text":"a","lines":null,"paths":"null"}', { text: 'a', paths: 'null' }],
    ['{"ranges":"[{\\"from\\":\\"1.5\\",\\"to\\":null}]"}', { ranges: [{ from: 1.5 }] }],
  ])('%s have one reading', async (raw, input) => expect(await read(raw)).toEqual(input))

  test.each([
    { text: '[1]', either: '5', any: '{}', unknown: '1', owner: null },
    { text: null, lines: '2.5', force: 'yes', paths: 'a, b' },
    { text: 5, lines: '12345678901234567890' },
  ])('%j stay as they are', async (input) => expect(await read(JSON.stringify(input))).toEqual(input))

  test.each(['__shell__<|channel|>commentary', 'functions.__shell__:0', 'Shell'])(
    'the name %s means the shell',
    async (name) => expect(calls(await replyTo({ calls: [{ ...ls, name }] }))).toEqual([ls]),
  )

  test('a name that two tools could have is left as it is', async () => {
    const tools = [shell, { ...shell, name: 'shell' }]
    const names = ['shell', 'SHELL']
    const reply = await replyTo({ calls: names.map((name) => ({ ...ls, name })) }, { tools })
    expect(calls(reply).map(({ name }) => name)).toEqual(names)
  })
})

describe.each(['openai-compatible', 'openai'] as const)('odd chunks from %s', (provider) => {
  const piece = (fields: object, name: string | undefined, text: unknown) =>
    chunk({ tool_calls: [{ ...fields, function: { name, arguments: text } }] })
  const pwd = { name: shell.name, input: { command: 'pwd' } }
  const inPieces = (first: object, second: object, rest = { index: 0 }) => [
    piece(first, shell.name, ''),
    piece(rest, undefined, '{"command":'),
    piece(rest, undefined, '"ls"}'),
    piece(second, shell.name, ''),
    piece(rest, undefined, '{"command":"pwd"}'),
  ]

  test.each([
    ['two calls on one index', inPieces({ index: 0, id: 'a' }, { index: 0, id: 'b' }), [ls, pwd]],
    ['the same with no ids', inPieces({ index: 0 }, { index: 0 }), [ls, pwd]],
    ['the same with no index', inPieces({ id: 'a' }, { id: 'b' }, {} as never), [ls, pwd]],
    [
      'two calls by turns',
      [
        piece({ index: 0, id: 'a' }, shell.name, '{"command":'),
        piece({ index: 1, id: 'b' }, shell.name, '{"command":'),
        piece({ index: 0 }, undefined, '"ls"}'),
        piece({ index: 1 }, undefined, '"pwd"}'),
      ],
      [ls, pwd],
    ],
    [
      'a name and a new id on every piece',
      [
        piece({ index: 0, id: 'a' }, shell.name, '{"comm'),
        piece({ index: 0, id: 'b' }, shell.name, 'and":"ls"}'),
      ],
      [ls],
    ],
    [
      'a last piece that repeats the name',
      [piece({ index: 0, id: 'a' }, shell.name, '{"command":"ls"}'), piece({ index: 0 }, shell.name, '')],
      [ls],
    ],
    ['arguments as an object', [piece({ index: 0, id: 'a' }, shell.name, ls.input)], [ls]],
  ])('%s', async (_, events, expected) => {
    const model = await serve(provider, [{ events: [...events, ...END] }])
    expect(calls(await model.call())).toEqual(expected)
  })

  test.each([{ choices: null }, {}])('usage in a chunk with %j', async (fields) => {
    const usage = { prompt_tokens: 90, completion_tokens: 7 }
    const events = [chunk({ content: 'Done' }, ''), chunk({}, 'stop'), { ...fields, usage }, '[DONE]']
    const reply = await (await serve(provider, [{ events }])).call()
    expect([textOf(reply.parts), reply.tokens.inputTokens]).toEqual(['Done', 90])
  })

  test('a whole reply from a server that does not stream', async () => {
    const errorBody = {
      choices: [{ message: { role: 'assistant', content: 'Done' }, finish_reason: 'stop' }],
    }
    const reply = await (await serve(provider, [{ status: 200, errorBody }])).call()
    expect(textOf(reply.parts)).toBe('Done')
  })

  test.each([
    [{ error: 'The model has crashed' }, 'provider_unavailable'],
    [{ ...chunk({}, 'error'), error: { code: 429, message: 'Slow down' } }, 'rate_limit'],
    ['{"choices": [', 'provider_unavailable'],
  ])('%j after some text fails the reply', async (event, reason) => {
    const model = await serve(provider, [{ events: [chunk({ content: 'Done' }), event, ...END] }])
    await expect(model.call()).rejects.toMatchObject({ reason })
  })
})
