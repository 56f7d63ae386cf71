// Whole runs through the built command, against scripted servers with real servers' habits.
import { cli, shell } from '../support/cli.js'
import { scriptedModel } from '../support/scripted-model/index.js'

const TASK = ['execute', 'Make a.txt']
const asText = (command: string) => JSON.stringify({ name: '__shell__', arguments: { command } })
const servers = []
afterAll(() => Promise.all(servers.map((server) => server.close())))

async function cliWith(script, options) {
  const server = await scriptedModel(script, options)
  servers.push(server)
  return { ...(await cli([], server.env)), server }
}

const ollamaWith = (window: { tokens: number }) => ({
  provider: 'ollama',
  paths: {
    '/api/show': () => ({}),
    '/api/ps': () => ({ models: [{ name: 'scripted:1b', context_length: window.tokens }] }),
  },
})

test.concurrent('broken replies are not the last word, and a call in tags runs', async () => {
  const { json, has, model } = await cli([
    { text: 'Made it.', finishReason: 'error' },
    '<think>I should make the file.</think>',
    `For example:\n\`\`\`json\n${asText('touch quoted.txt')}\n\`\`\``,
    `<tool_call>${asText('touch a.txt')}</tool_call>`,
    'Done.',
  ])
  expect(await json(...TASK)).toMatchObject({ status: 'complete', response: 'Done.' })
  expect([has('a.txt'), has('quoted.txt')]).toEqual([true, false])
  expect(model.requests[3].last).toMatch(/written as text, so nothing was run/)
  expect(model.rejected).toEqual([])
})

test.concurrent(
  'a model that only talks is told that nothing was saved, and one that works is not',
  async () => {
    const { json, model } = await cli([
      'Here is the code.',
      shell('true'),
      'Done.',
      shell('touch a.txt'),
      'Done.',
    ])
    expect(await json(...TASK, '--check', 'test -f a.txt')).toMatchObject({ verified: true })
    expect(model.requests[1].last).toMatch(/A check failed[^]*You called no tool/)
    expect(model.requests[3].last).toMatch(/^A check failed(?![^]*You called no tool)/)
  },
)

test.concurrent('a model that never makes a readable call parks the run', async () => {
  const { json } = await cli(() => '<tool_call>{"name": "__shell__", "arguments": {"command": "touch')
  expect(await json(...TASK)).toMatchObject({
    status: 'interrupted',
    interrupted: { reason: 'no_reply', message: expect.stringContaining('waggle doctor --try') },
  })
})

test.concurrent("a compaction does not stop a run on Anthropic's default model", async () => {
  let turns = 0
  const { json, server } = await cliWith(
    ({ system }) => {
      if (system.startsWith('You summarise')) return 'A summary'
      return ++turns > 6 ? 'Done.' : { thinking: 'Go on', ...shell(`printf 'x%.0s' $(seq 5000)`) }
    },
    { provider: 'anthropic' },
  )
  const result = await json(...TASK, '--model', 'anthropic:claude-sonnet-5-5', '--max-context-tokens', '9000')
  expect(result).toMatchObject({ status: 'complete', response: 'Done.' })
  expect(server.requests.at(-1).body).toMatch(/A summary.*"thinking":"Go on"/)
  expect(server.rejected).toEqual([])
})

test.concurrent('a task that Ollama would cut is not sent, until the window is larger', async () => {
  const window = { tokens: 4096 }
  const { json, id, server } = await cliWith(['Done.'], ollamaWith(window))
  const result = await json('execute', `Keep to this. ${'A rule of the task. '.repeat(800)}`, '--id', id)
  expect(result).toMatchObject({
    interrupted: {
      reason: 'context_overflow',
      message: expect.stringMatching(/4,096.*OLLAMA_CONTEXT_LENGTH/),
    },
    notices: expect.arrayContaining([expect.stringMatching(/only 4,096 tokens/)]),
  })
  expect(server.requests).toEqual([])

  window.tokens = 32_768
  expect(await json('resume', id)).toMatchObject({ status: 'complete' })
})

test.concurrent('a model that Ollama lacks starts no run', async () => {
  const paths = { '/api/show': () => ({ status: 404, error: "model 'scripted:1b' not found" }) }
  const { waggle, id } = await cliWith([], { provider: 'ollama', paths })
  expect((await waggle(...TASK, '--id', id)).stderr).toContain('ollama pull scripted:1b')
  expect((await waggle('show', id)).stderr).toMatch(/no run/i)
})

test.concurrent('a count far below what was sent gives one notice, and changes nothing else', async () => {
  const tokens = { input: 2048, output: 5 }
  const { waggle, model } = await cli([
    { ...shell('true'), tokens },
    { text: 'Done.', tokens },
  ])
  const { code, stdout, stderr } = await waggle('execute', 'A rule of the task. '.repeat(1500), '--json')
  expect(code).toBe(0)
  expect(stderr.match(/counted 2,048 tokens.*may have dropped/g)).toHaveLength(1)
  expect(JSON.parse(stdout).notices).toContainEqual(expect.stringContaining('counted 2,048 tokens'))
  expect(model.requests).toHaveLength(2)
})

test.concurrent('stated prices hold a cost cap, also after a resume, and the effort is kept', async () => {
  const tokens = { input: 100_000, output: 10_000 }
  const { json, waggle, id, model } = await cli([
    { ...shell('true'), tokens },
    { text: 'Done.', tokens },
  ])
  const capped = [...TASK, '--id', id, '--max-cost', '0.2', '--effort', 'high']
  expect((await waggle(...capped)).stderr).toContain(
    "--model-info 'openai-compatible:scripted input=N output=N'",
  )

  const parked = await json(...capped, '--model-info', 'openai-compatible:scripted input=2 output=10')
  expect(parked).toMatchObject({ interrupted: { reason: 'budget' }, usage: { cost: expect.closeTo(0.3) } })
  expect(await json('resume', id, '--max-cost', '1')).toMatchObject({ usage: { cost: expect.closeTo(0.6) } })
  expect(model.requests.map(({ body }) => JSON.parse(body).reasoning_effort)).toEqual(['high', 'high'])
})

test.concurrent.each([
  [{}, ['--model-info', 'a:b window=32k'], /--model-info.*provider:model window=/],
  [{ WAGGLE_EFFORT: 'lots' }, [], /WAGGLE_EFFORT.*"medium"/],
  [{ WAGGLE_MODEL_INFO: 'window=8000' }, [], /WAGGLE_MODEL_INFO.*provider:model window=/],
])('%j with %j is refused', async (env, flags, why) => {
  const { waggle, model } = await cli([], env)
  expect(await waggle(...TASK, ...flags)).toMatchObject({ code: 2, stderr: expect.stringMatching(why) })
  expect(model.requests).toEqual([])
})

describe('doctor --try', () => {
  const read = { name: 'read_file', input: { path: 'notes.txt' } }
  const answer = '{"colour": "yellow", "certainty": "sure"}'
  const written = `<tool_call>${JSON.stringify({ name: read.name, arguments: read.input })}</tool_call>`

  test.concurrent.each([
    [[{ calls: [read] }, answer], { tools: 'ok', json: 'ok' }, /32,768 tokens, as the server reports/],
    [[written, { status: 400 }, answer], { tools: 'warning', json: 'warning' }, /--jinja/],
    [['It holds notes.', 'Yellow.'], { tools: 'failed', json: 'failed' }, /made no call/],
    [[{ calls: [{ ...read, input: {} }] }, answer], { tools: 'failed', json: 'ok' }, /does not fit/],
    [[{ status: 401 }], { reply: 'failed' }, /Set OLLAMA_API_KEY/],
  ])('says what the model can do (%#)', async (script, expected, advice) => {
    const { json, server } = await cliWith(script, ollamaWith({ tokens: 32_768 }))
    const { checks, code } = await json('doctor', '--try')
    const states = checks.map(({ name, ok, warning }) => [name, warning ? 'warning' : ok ? 'ok' : 'failed'])

    expect(Object.fromEntries(states)).toMatchObject(expected)
    expect(checks.map(({ detail }) => detail).join('\n')).toMatch(advice)
    expect(code).toBe(Object.values(expected).includes('failed') ? 1 : 0)
    expect(server.requests).toHaveLength(script.length)
  })
})
