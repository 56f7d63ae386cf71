// start, get, list, close and a run's handle, on a real Temporal server. The model is a scripted test double.
import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { z } from 'zod'
import { cli } from '../support/cli.js'
import { gate } from '../support/gate.js'
import { ask, call, calls, harness, resultsIn, serveQueue, shell, until } from '../support/harness.js'
import { collect, writeProject } from './support.js'

const { hive, newHive, scenario, env, client } = await harness()

const codeOf = (attempt: Promise<unknown>) =>
  attempt.then(
    () => 'no error',
    ({ name, code, message }) => (name === 'WaggleError' ? code : message),
  )

test.concurrent('start returns before the work, which goes on with nobody waiting', async () => {
  const reply = gate()
  const { id, workspace, memo } = scenario([reply.holds(calls(shell('echo made > made.txt'))), 'Made.'])

  const run = await hive.start({ kind: 'agentRun', id, task: 'Make', workspace: workspace.root })
  expect(run.id).toBe(id)
  expect(await run.status()).toMatchObject({ status: 'running', open: true, task: 'Make' })
  expect((await hive.list({ status: 'running', workspace })).runs).toMatchObject([{ runId: id }])

  reply.open()
  await until(async () => (await memo()).status === 'complete')
  const elsewhere = newHive().get(id)
  expect(await elsewhere.wait()).toMatchObject({ status: 'complete', open: false, response: 'Made.' })
  expect((await elsewhere.steps()).map(({ calls }) => calls.length)).toEqual([1, 0])
  expect((await elsewhere.diff()).patch).toContain('+made')
  await elsewhere.rewind({ to: 0 })
  expect(workspace.has('made.txt')).toBe(false)
})

test.concurrent('an id that exists gives that run and starts nothing, also in a race', async () => {
  const { at, requests } = scenario([calls(ask('Sure?')), 'Done.'])
  const input = { kind: 'agentRun' as const, task: 'Once', ...at }
  const other = newHive()

  const runs = await Promise.all([hive.start(input), hive.start(input), other.start(input)])
  await until(async () => (await runs[0].status()).status === 'needs_input')
  await (await hive.start({ ...input, task: 'Twice' })).answer('Yes')
  expect((await runs[2].wait()).status).toBe('complete')

  expect(await (await hive.start(input)).wait()).toMatchObject({ task: 'Once', response: 'Done.' })
  expect(requests).toHaveLength(2)
  await other.close()
})

test.concurrent('bad input gets a code, and starts nothing', async () => {
  const { id, at, workspace, requests } = scenario([])
  const good = { kind: 'agentRun', task: 'Work', ...at }
  const research = { kind: 'research', id, question: 'Why?', out: join(workspace.root, 'out') }
  const bad = [
    [undefined, /expected object/],
    [null, /expected object/],
    [[good], /expected object/],
    [{ ...good, kind: 'agent' }, /kind: must be one of agentRun/],
    [{ ...good, task: ' ' }, /task: is empty/],
    [{ ...good, maxTurn: 3 }, /"maxTurn"/],
    [{ ...good, maxTurns: 0 }, /maxTurns/],
    [{ ...good, kind: 'planAndExecute', mode: 'plan' }, /"mode"/],
    [{ ...good, uid: crypto.randomUUID() }, /"uid"/],
    [{ ...good, id: 'a/b' }, /run id/],
    [{ ...good, workspace: 7 }, /workspace: must be a path/],
    [{ ...good, workspace: join(workspace.root, 'absent') }, /absent/],
    [{ ...good, host: 'build-1' }, /queue/],
    [{ ...good, output: z.string() }, /output schema/],
    [{ ...good, output: z.object({ at: z.date() }) }, /output schema/],
    [{ ...good, output: { type: 'object', requird: ['a'] } }, /requird/],
    [{ kind: 'project', ...at }, /no plan/, 'invalid_plan'],
    [{ kind: 'project', action: 'plan', ...at }, /goal/],
    [{ kind: 'research', id }, /nothing to research/],
    [{ ...research, sources: [join(workspace.root, 'absent.md')] }, /absent/],
    [{ ...research, sources: { paths: 'one' } }, /paths/],
  ]

  for (const [input, message, code = 'invalid_input'] of bad) {
    const refusal = { name: 'WaggleError', code, message: expect.stringMatching(message) }
    await expect(hive.start(input)).rejects.toMatchObject(refusal)
  }
  const keyless = newHive({ env: { ...env, WAGGLE_BASE_URL: undefined } })
  expect(await codeOf(keyless.start({ ...good, model: 'anthropic:claude-sonnet-4-5' }))).toBe('setup')
  for (const options of [{ status: 'done' }, { limit: 0 }, { state: 'running' }])
    expect(await codeOf(hive.list(options))).toBe('invalid_input')

  const run = hive.get(id)
  const attempts = [
    ...['status', 'wait', 'steps', 'pause', 'resume', 'cancel', 'diff'].map((method) => run[method]()),
    ...[run.answer('Yes'), run.review({ decision: 'approve' }), run.rewind({ to: 0 }), collect(run.events())],
  ]
  expect(new Set(await Promise.all(attempts.map(codeOf)))).toEqual(new Set(['not_found']))
  expect([requests, readdirSync(workspace.root)]).toEqual([[], []])
})

test.concurrent('a recovery that the plan rules out starts nothing', async () => {
  const { id, at, workspace } = scenario([])
  writeProject(workspace.root, { parser: 'test -f parser.js' })
  const refusalOf = (session?: string) =>
    hive.start({ kind: 'project', action: 'recover', session, ...at }).catch((error) => error)
  const refusal = (message) => ({ code: 'invalid_input', message: expect.stringContaining(message) })

  expect(await refusalOf('praser')).toMatchObject(refusal('no session "praser"'))
  expect(await refusalOf('parser')).toMatchObject(refusal('is pending, not blocked'))
  writeFileSync(join(workspace.root, '.ctx/state.md'), 'Mode: idle\nLast Action: plan awaits review: bees\n')
  expect(await refusalOf()).toMatchObject(refusal('has not been approved'))
  expect(await codeOf(hive.get(id).status())).toBe('not_found')
})

test.concurrent('each way that a run says no has its code', async () => {
  const { id, at, workspace } = scenario([calls(ask('Which?')), 'Done.'])
  const run = await hive.start({ kind: 'agentRun', task: 'Ask', ...at })
  await run.wait()
  await client.workflow.start('somethingElse', { workflowId: `${id}-foreign`, taskQueue: id })

  expect(await codeOf(hive.start({ kind: 'agentRun', task: 'Too', workspace }))).toBe('conflict')
  expect(await codeOf(hive.start({ kind: 'agentRun', task: 'Too', id: `${id}-foreign` }))).toBe('conflict')
  expect(await codeOf(run.answer('This', { questionId: 'q9' }))).toBe('refused')
  expect(await codeOf(run.review({ decision: 'approve' }))).toBe('refused')
  expect(await codeOf(run.answer(''))).toBe('invalid_input')
  expect(await codeOf(run.resume({ maxTurn: 1 }))).toBe('invalid_input')
  expect(await codeOf(run.wait({ timeout: 1 }))).toBe('invalid_input')

  expect(await run.answer('This')).toBe('Answered q1.')
  expect((await run.wait()).status).toBe('complete')
  for (const late of [run.answer('More'), run.pause(), run.cancel()].map(codeOf))
    expect(await late).toBe('run_ended')
  expect((await run.resume()).status).toBe('complete')
})

test.concurrent('a process that started a run carries it on when a signal comes from elsewhere', async () => {
  const { at, handle, memo } = scenario([calls(ask('Which?')), ({ last }) => last])
  const own = newHive()
  const run = await own.start({ kind: 'agentRun', task: 'Ask', ...at })
  expect((await run.wait()).pendingQuestion.questions).toEqual([{ question: 'Which?' }])

  await handle.signal('askUser', 'That one')

  await until(async () => (await memo()).status === 'complete')
  expect((await run.wait()).response).toContain('That one')
})

test.concurrent('an answer carries on a run whose process has gone', async () => {
  const { id, at } = scenario([calls(ask('Which?')), 'Done.'])
  await newHive().run('Ask', at)
  const run = newHive().get(id)

  await run.answer('That one')

  expect((await run.wait()).status).toBe('complete')
})

test.concurrent('pause holds one run while its worker serves others, and resume goes on', async () => {
  const [held, other] = [gate(), gate()]
  const paused = scenario([held.holds(calls(shell('touch late'))), 'Done.'])
  const busy = scenario([other.holds('Done.')])
  const own = newHive()
  const run = await own.start({ kind: 'agentRun', task: 'Work', ...paused.at })
  const neighbour = await own.start({ kind: 'agentRun', task: 'Work', ...busy.at })
  await until(() => paused.requests.length === 1)

  expect(await hive.get(run.id).pause()).toMatchObject({
    status: 'interrupted',
    interrupted: { reason: 'paused' },
  })
  held.open()
  expect(await run.wait()).toMatchObject({ status: 'interrupted', open: true, usage: { modelCalls: 1 } })
  expect(paused.workspace.has('late')).toBe(false)
  expect((await neighbour.status()).status).toBe('running')

  await run.resume()
  other.open()
  expect((await Promise.all([run.wait(), neighbour.wait()])).map(({ status }) => status)).toEqual([
    'complete',
    'complete',
  ])
  expect(paused.requests).toHaveLength(2)
})

test.concurrent('a `pause` signal holds its run while the worker serves others', async () => {
  const [held, other] = [gate(), gate()]
  const paused = scenario([held.holds(calls(shell('touch late'))), 'Done.'])
  const busy = scenario([other.holds('Done.')])
  const [own, pause] = [newHive(), new AbortController()]
  const neighbour = await own.start({ kind: 'agentRun', task: 'Work', ...busy.at })
  const working = own.run('Work', { ...paused.at, pause: pause.signal })
  await until(() => paused.requests.length === 1)

  pause.abort()

  expect(await working).toMatchObject({ status: 'interrupted', interrupted: { reason: 'paused' } })
  held.open()
  expect(await own.get(paused.id).wait()).toMatchObject({ status: 'interrupted', usage: { modelCalls: 1 } })
  expect(paused.workspace.has('late')).toBe(false)
  other.open()
  expect([(await neighbour.wait()).status, (await own.resume(paused.id)).status]).toEqual([
    'complete',
    'complete',
  ])
})

test.concurrent(
  'two runs of a process that has gone both go on when answered, though one ends first',
  async () => {
    const [first, second] = [gate(), gate()]
    const early = scenario([calls(ask('Which?')), first.holds('Done.')])
    const late = scenario([calls(ask('Which?')), second.holds(calls(shell('true'))), 'Done.'])
    const gone = newHive()
    for (const { at } of [early, late]) await gone.run('Ask', at)
    const own = newHive()
    for (const { id } of [early, late]) await own.get(id).answer('That one')

    first.open()
    expect((await own.get(early.id).wait()).status).toBe('complete')
    second.open()

    expect((await own.get(late.id).wait()).status).toBe('complete')
  },
)

test.concurrent('a store that cannot be read has a code', async () => {
  const { id, at, memo } = scenario(['Done.'])
  await hive.run('Work', at)
  const folder = join(env.WAGGLE_HOME, 'store/runs', (await memo()).uid)
  for (const file of readdirSync(folder, { recursive: true, withFileTypes: true }))
    if (file.isFile()) writeFileSync(join(file.parentPath, file.name), '{')

  expect(await codeOf(newHive().get(id).steps())).toBe('unavailable')
})

test.concurrent("a refusal by a shared queue's worker keeps its code", async () => {
  const { id, at, workspace } = scenario([calls(ask('Which?'))])
  const stop = await serveQueue(id, env)
  const remote = newHive({ taskQueue: id })
  try {
    await remote.run('Ask', at)
    expect(await codeOf(remote.run('Too', { workspace }))).toBe('conflict')
  } finally {
    await stop()
  }
})

test.concurrent('close pauses what the process serves, and ends its waits and streams', async () => {
  const { id, at, workspace, requests } = scenario([
    calls(shell('echo once >> log')),
    { stall: true },
    'Done.',
  ])
  const own = newHive()
  const run = await own.start({ kind: 'agentRun', task: 'Work', ...at })
  const [waiting, reading] = [run.wait(), collect(run.events())]
  await until(() => requests.length === 2)

  await own.close()

  const paused = { status: 'interrupted', open: true, interrupted: { reason: 'paused' } }
  expect(await waiting).toMatchObject(paused)
  expect((await reading).map(({ type }) => type)).not.toContain('end')
  const next = newHive().get(id)
  expect(await next.wait()).toMatchObject(paused)
  expect((await hive.list({ status: 'interrupted', workspace })).runs).toMatchObject([{ runId: id }])

  await next.resume()
  expect((await next.wait()).status).toBe('complete')
  expect(workspace.read('log')).toBe('once\n')
})

test.concurrent('list gives what the command prints', async () => {
  const { workspace } = scenario(({ last }) => (last === 'Ask' ? calls(ask('Well?')) : 'Done.'))
  const own = newHive()
  const ids = []
  for (const task of ['One', 'Two', 'Ask']) ids.unshift((await own.run(task, { workspace })).runId)

  const listed = await own.list({ workspace })
  expect(listed).toMatchObject({ runs: ids.map((runId) => ({ runId })), more: false })
  expect(await own.list({ workspace, status: 'complete', limit: 1 })).toEqual({
    runs: [listed.runs[1]],
    more: true,
  })
  await until(async () => (await newHive().list({ workspace, status: 'needs_input' })).runs.length === 1)
  const { code, ...printed } = await (await cli()).json('list', '--workspace', workspace.root)
  expect([code, printed]).toEqual([0, listed])
})

test.concurrent('research takes the sources of its workflow input, and goes on from its folder', async () => {
  const { id, workspace } = scenario([])
  const [source, out] = [join(workspace.root, 'ferry.md'), join(workspace.root, 'out')]
  writeFileSync(source, '# Ferry\n\nThe ferry crossing takes 35 minutes in calm weather.\n')
  const extractive = newHive({ env: { ...env, WAGGLE_MODEL: undefined } })
  const job = { question: 'How long does the ferry crossing take?', depth: 'executive', planOnly: true }

  const planned = await extractive.start({
    kind: 'research',
    id,
    out,
    sources: { paths: [source] },
    yes: true,
    ...job,
  })
  expect((await planned.wait()).research.report).toBeUndefined()
  const finished = await (await extractive.start({ kind: 'research', out, yes: true })).wait()

  expect(finished.response).toContain('35 minutes')
  expect(existsSync(resolve(out, finished.research.report.markdown))).toBe(true)
})

test.concurrent('a zod schema gives typed output, with its refinements and defaults', async () => {
  const output = z.object({
    count: z.number().refine((n) => n % 2 === 0, 'must be even'),
    unit: z.string().default('files'),
  })
  const give = (input) => calls(call('__output__', input))
  const { at, requests } = scenario([give({ count: 'four' }), give({ count: 3 }), give({ count: 4 })])

  const run = await hive.start({ kind: 'agentRun', task: 'Count', output, ...at })

  expect(await run.wait()).toMatchObject({ status: 'complete', output: { count: 4, unit: 'files' } })
  expect(requests.slice(1).flatMap(resultsIn)).toEqual([
    expect.stringContaining('count: must be number'),
    expect.stringContaining('must be even'),
  ])
  expect((await collect(run.events())).slice(-2)).toMatchObject([
    { type: 'tool_end', name: '__output__', isError: false },
    { type: 'end', output: { count: 4 } },
  ])
})

test.concurrent('--output-schema reads a file as people save it, and refuses a bad one', async () => {
  const { json, waggle, write, model } = await cli(() => calls(call('__output__', { ok: true })))
  await write('schema.json', '\uFEFF{\r\n"type": "object",\r\n"required": ["ok"]\r\n}\r\n')
  await write('list.json', '{ "type": "array" }')
  await write('broken.json', '```json\n{}\n```\n')

  for (const file of ['list.json', 'broken.json', 'absent.json'])
    expect(await json('run', 'Check', '--output-schema', file)).toMatchObject({
      code: 2,
      error: expect.stringMatching(/^.*output schema.*$/),
    })
  expect(model.requests).toEqual([])
  expect(await json('run', 'Check', '--no-plan', '--output-schema', 'schema.json')).toMatchObject({
    code: 0,
    output: { ok: true },
  })
  expect((await waggle('execute', '--output-schema', 'schema.json')).stdout).toContain('{"ok":true}')
})

describe('the methods that wait', () => {
  test.concurrent('take settings for one call, and name an option that does not exist', async () => {
    const warned = []
    const logger = { debug() {}, info() {}, error() {}, warn: (_, message) => warned.push(message) }
    const own = newHive({ logger, maxTurns: 50, temperature: 0 })
    const [capped, free] = [0, 1].map(() => scenario([calls(shell('true')), 'Done.']))

    const result = await own.run('Work', { ...capped.at, maxTurns: 1, maxTokens: 900_000, maxCosts: 1 })

    expect(result).toMatchObject({ interrupted: { reason: 'max_turns' }, maxTokens: 900_000 })
    expect(result.notices).toEqual([expect.stringContaining('"maxCosts"')])
    expect(warned).toEqual([expect.stringContaining('"temperature"'), expect.stringContaining('"maxCosts"')])
    expect(await own.run('Work', free.at)).toMatchObject({ status: 'complete', maxTokens: undefined })
    await expect(own.run('Work', { maxCost: 1 })).rejects.toThrow(/price .* is unknown/)
  })

  test.concurrent.each(['run', 'planAndExecute'])(
    "go on from a finished %s's id as conversationId",
    async (method) => {
      const planning = method === 'run' ? [] : [calls(shell('echo Remember > /.hive/plan.md')), 'Planned.']
      const { id, at, workspace, requests } = scenario([
        ...planning,
        'The word is plum.',
        'Still plum.',
        'Plum again.',
      ])
      await hive[method]('Pick a word', { ...at, yes: true })

      const second = await hive.run('Which word?', { conversationId: id })
      await hive.run('Once more?', { conversationId: id })

      expect(second.workspace).toBe(workspace.root)
      expect(
        requests
          .at(-1)
          .messages.map(({ text }) => text)
          .slice(-4),
      ).toEqual(['The word is plum.', 'Which word?', 'Still plum.', 'Once more?'])
    },
  )
})
