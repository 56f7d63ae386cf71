// A run's events, live and replayed, on a real Temporal server. The model is a scripted test double.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gate } from '../support/gate.js'
import { ask, call, calls, delegate, harness, shell, writePlan } from '../support/harness.js'
import { sessionIn } from '../support/sessions.js'
import { collect, expectPairs, ofType, replayable, writeProject } from './support.js'

const { hive, newHive, scenario, env, client } = await harness()

const typesOf = (events) => events.map(({ type }) => type)
const totalOf = (events, field: string) =>
  ofType(events, 'usage').reduce((sum, { usage }) => sum + usage[field], 0)

/** From each cursor, a Hive that has seen nothing of the run gets exactly the events that follow. */
async function expectEveryCursorResumes(id: string, all) {
  const run = newHive().get(id)
  for (const [index, { cursor }] of all.entries())
    expect(await collect(run.events({ after: cursor }))).toEqual(all.slice(index + 1))
}

test.concurrent(
  'the past and the live events tell the whole run, and a replay gives them again',
  async () => {
    const first = gate()
    const { id, at } = scenario([
      first.holds(calls(ask('Which colour?'))),
      calls(writePlan('Paint it')),
      { thinking: 'Red, then.', text: 'Planned.' },
      calls(shell('echo painted'), shell('exit 3')),
      'Painted.',
    ])
    const run = await hive.start({ kind: 'planAndExecute', task: 'Paint', ...at })

    const live = []
    for await (const event of run.events()) {
      live.push(event)
      if (event.type === 'model_start') first.open()
      if (event.type === 'question') await run.answer('Red', { questionId: event.question.id })
      if (event.type === 'review') await run.review({ decision: 'approve', planHash: event.planHash })
    }

    const past = replayable(live)
    const turn = ['model_start', 'model_end', 'usage']
    const tool = ['tool_start', 'tool_end']
    expect(typesOf(past).filter((type) => type !== 'phase')).toEqual([
      ...['started', 'message', ...turn, 'tool_start', 'question', 'question_closed', 'tool_end'],
      ...[...turn, ...tool, ...turn, 'review', 'review_closed'],
      ...[...turn, ...tool, ...tool, ...turn, 'end'],
    ])
    expect(ofType(past, 'phase').map(({ phase }) => phase)).toEqual(['planning', 'review', 'executing'])
    for (const event of live)
      expect(event).toMatchObject({ runId: id, at: expect.stringMatching(/^\d{4}-.*Z$/) })
    expectPairs(live)
    expect(ofType(past, 'tool_start').at(-1)).toMatchObject({
      name: '__shell__',
      input: { command: 'exit 3' },
    })
    expect(ofType(past, 'tool_end').map(({ isError, output }) => [isError, output])).toEqual([
      [false, expect.stringContaining('Answer: Red')],
      [false, expect.any(String)],
      [false, 'painted\n'],
      [true, '[exit code 3]'],
    ])
    expect(ofType(past, 'review')[0].plan.text).toContain('Paint it')

    const streamed = ofType(live, 'text', 'tool_output')
    expect(streamed.map(({ delta }) => delta).join('')).toContain('Planned.painted\nPainted.')
    expect(ofType(live, 'reasoning').map(({ agent, delta, cursor }) => [agent, delta, cursor])).toEqual([
      ['plan', 'Red, then.', undefined],
    ])
    expect(replayable(streamed)).toEqual([])
    expect(typesOf(live).slice(-4)).toEqual(['text', 'model_end', 'usage', 'end'])

    const result = await run.wait()
    expect(past.at(-1)).toMatchObject({ status: 'complete', response: 'Painted.', usage: result.usage })
    expect(totalOf(past, 'inputTokens')).toBe(result.usage.inputTokens)
    expect(await collect(newHive().get(id).events())).toEqual(past)
    await expectEveryCursorResumes(id, past)
  },
)

test.concurrent(
  'sub-agents that work side by side, across continue-as-new, replay from every cursor',
  async () => {
    const { id, at } = scenario(({ messages, turn, tools }) => {
      if (!tools.includes('__sub_agent__'))
        return turn < 3 ? calls(shell(`echo ${messages[0].text} ${turn}`)) : 'Found.'
      if (turn === 1) return calls(delegate('explore', 'north'), delegate('explore', 'south'))
      return turn < 3 ? calls(call('TaskList'), shell('true')) : 'Done.'
    })
    const run = await hive.start({ kind: 'agentRun', task: 'Look', historyLimit: 20, ...at })
    const live = replayable(await collect(run.events()))
    const past = await collect(run.events())

    const bodies = (events) => events.map((event) => JSON.stringify({ ...event, cursor: 0 })).sort()
    expect(bodies(live)).toEqual(bodies(past))
    expect((await client.workflow.getHandle(id).describe()).runId).not.toBe(
      (await client.workflow.getHandle(id).describe()).raw.workflowExecutionInfo.firstRunId,
    )
    expect(ofType(past, 'started', 'end')).toHaveLength(2)
    expect(ofType(past, 'tool_start')).toHaveLength(12)
    expectPairs(past)
    const { usage } = await run.wait()
    expect(totalOf(past, 'modelCalls')).toBe(usage.modelCalls)
    const lastOfChildren = past.findLastIndex(({ agent }) => agent?.includes('/'))
    expect(
      past.findIndex(({ type, name }) => type === 'tool_end' && name === '__sub_agent__'),
    ).toBeGreaterThan(lastOfChildren)
    await expectEveryCursorResumes(id, past)

    // A cursor from the live stream is as exact, though parallel agents may have come in another order.
    const middle = live.findIndex(({ agent }) => agent?.includes('/')) + 7
    const rest = await collect(run.events({ after: live[middle].cursor }))
    expect(bodies(rest)).toEqual(bodies(live.slice(middle + 1)))
  },
)

test.concurrent('a call that is refused, denied or cut short still has its start and its end', async () => {
  const { at } = scenario([
    calls(call('no_such_tool', { x: 1 }), shell('touch denied')),
    calls(shell('sleep 60')),
  ])
  const run = await hive.start({ kind: 'agentRun', task: 'Try', approveTools: ['shell'], ...at })

  const events = []
  const answers = ['Not that', 'approve']
  for await (const event of run.events()) {
    events.push(event)
    if (event.type === 'question') await run.answer(answers.shift())
    if (event.type === 'tool_start' && event.input.command === 'sleep 60') await run.cancel()
  }

  expectPairs(events)
  expect(ofType(events, 'tool_end')).toMatchObject([
    { name: 'no_such_tool', isError: true, output: expect.stringContaining('There is no tool') },
    { name: '__shell__', isError: true, output: expect.stringContaining('Not that') },
    { name: '__shell__', isError: true },
  ])
  expect(events.at(-1)).toMatchObject({
    type: 'end',
    status: 'interrupted',
    interrupted: { reason: 'cancelled' },
  })
})

test.concurrent('a park and its resume are events, and a terminated run ends its stream', async () => {
  const { at, handle } = scenario([calls(shell('true')), calls(ask('More?'))])
  const run = await hive.start({ kind: 'agentRun', task: 'Work', maxTurns: 1, ...at })

  const events = []
  for await (const event of run.events()) {
    events.push(event)
    if (event.type === 'parked') await run.resume({ maxTurns: 5 })
    if (event.type === 'question') await handle.terminate()
  }

  expect(ofType(events, 'parked', 'resumed', 'question', 'question_closed', 'end')).toMatchObject([
    { type: 'parked', interrupted: { reason: 'max_turns' } },
    { type: 'resumed' },
    { type: 'question' },
    { type: 'question_closed' },
    { type: 'end', status: 'interrupted', interrupted: { reason: 'terminated' } },
  ])
  expectPairs(events)
})

test.concurrent("a project's checks are events", async () => {
  const { at, workspace } = scenario((request) =>
    request.turn === 2 || (request.turn === 0 && sessionIn(request) === 'easy')
      ? calls(shell(`touch ${sessionIn(request)}`))
      : '## What Was Done\nIt.',
  )
  writeProject(workspace.root, { easy: 'test -f easy', hard: 'echo looking; test -f hard' })
  const run = await hive.start({ kind: 'project', parallel: 1, ...at })
  const events = await collect(run.events())

  const checks = (session) =>
    ofType(events, 'check').filter((event) => event.session === `phase-1/${session}`)
  expect(checks('easy')[0]).toMatchObject({ command: 'test -f easy', passed: true, exitCode: 0 })
  expect(checks('hard')[0]).toMatchObject({
    passed: false,
    exitCode: 1,
    output: expect.stringContaining('looking'),
  })
  expect(checks('hard').at(-1).passed).toBe(true)
  expect(ofType(events, 'project').at(-1).project.counts.completed).toBe(2)
  expect(events.at(-1)).toMatchObject({ type: 'end', status: 'complete' })
  expect(totalOf(events, 'modelCalls')).toBe(events.at(-1).usage.modelCalls)
  expectPairs(events)
})

test.concurrent('a host without the store replays what the history has', async () => {
  const { id, at } = scenario([calls(shell('echo hello')), 'Done.'])
  await hive.run('Greet', at)
  const home = mkdtempSync(join(tmpdir(), 'waggle-elsewhere-'))
  const elsewhere = await collect(
    newHive({ env: { ...env, WAGGLE_HOME: home } })
      .get(id)
      .events(),
  )
  rmSync(home, { recursive: true })

  const here = await collect(hive.get(id).events())
  const cursors = (events) => events.filter(({ type }) => type !== 'usage').map(({ cursor }) => cursor)
  expect(cursors(elsewhere)).toEqual(cursors(here))
  expect(ofType(elsewhere, 'tool_start', 'tool_end', 'end')).toMatchObject([
    { name: '__shell__', summary: 'shell: echo hello', input: {} },
    { name: '__shell__', output: 'hello\n' },
    { response: 'Done.' },
  ])
})

test.concurrent(
  'onEvent of a resume starts from what is open, and repeats nothing that is over',
  async () => {
    const { id, at } = scenario([
      calls(shell('echo one')),
      calls(ask('Go on?')),
      calls(shell('echo two')),
      'Done.',
    ])
    await hive.run('Count', at)

    const events = []
    await hive.resume(id, { onEvent: (event) => events.push(event), onQuestion: () => 'Yes' })

    expect(typesOf(events).slice(0, 3)).toEqual(['started', 'tool_start', 'question'])
    expect(ofType(events, 'tool_start').map(({ summary }) => summary)).toEqual([
      'ask the user',
      'shell: echo two',
    ])
    expectPairs(events)
    expect(events.at(-1).type).toBe('end')
  },
)

test.concurrent(
  "a cursor that is malformed or another run's is refused, and a signal ends the stream",
  async () => {
    const [mine, other] = [scenario([calls(ask('Well?'))]), scenario(['Done.'])]
    await Promise.all([hive.run('Ask', mine.at), hive.run('Say', other.at)])
    const [{ cursor }] = await collect(hive.get(other.id).events())

    for (const after of [cursor, 'nonsense', '', 7])
      await expect(collect(hive.get(mine.id).events({ after }))).rejects.toMatchObject({
        name: 'WaggleError',
        code: 'invalid_input',
      })

    const leave = new AbortController()
    const events = []
    for await (const event of hive.get(mine.id).events({ signal: leave.signal })) {
      events.push(event)
      if (event.type === 'question') leave.abort()
    }
    expect(events.at(-1).type).toBe('question')
    expect((await hive.get(mine.id).status()).status).toBe('needs_input')
  },
)

test.concurrent('calls start in the order of the reply, also those that the workflow handles', async () => {
  const list = call('TaskList')
  const { at } = scenario([calls(list, shell('true'), ask('Which?'), shell('false'), list), 'Done.'])
  const run = await hive.start({ kind: 'agentRun', task: 'Work', yes: true, ...at })

  const events = ofType(await collect(run.events()), 'tool_start', 'tool_end')

  expect(events.slice(0, 7).map(({ type, name }) => `${type} ${name}`)).toEqual([
    'tool_start TaskList',
    'tool_start __shell__',
    'tool_end __shell__',
    'tool_start __ask_user__',
    'tool_start __shell__',
    'tool_end __shell__',
    'tool_start TaskList',
  ])
  expectPairs(events)
})
