import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import type { Tool } from '../../src/index.js'
import {
  ask,
  call,
  calls,
  delegate,
  harness,
  PLAN_FS_PATH,
  PLAN_PATH,
  resultsIn,
  shell,
  until,
  Workspace,
  writePlan,
} from '../support/harness.js'

const tools: Tool[] = [
  {
    name: 'add',
    description: 'Adds two numbers',
    readOnly: true,
    parameters: z.object({ a: z.number(), b: z.number().default(1) }),
    execute: ({ a, b }) => ({ success: true, data: { sum: Number(a) + Number(b) } }),
  },
  {
    name: 'stamp',
    description: 'Writes a stamp',
    parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    execute: ({ text }, { workspace }) => {
      if (text === 'throw') throw new Error('out of ink')
      if (text === 'fail') return { success: false, error: 'no paper' }
      workspace.write('stamp.txt', `${workspace.read('stamp.txt') ?? ''}${text}`)
      return { success: true }
    },
  },
]
const agents = [{ name: 'writer', description: 'Writes files', systemPrompt: 'You write files.' }]
const { hive, newHive, scenario } = await harness({ systemPrompt: 'You are Bea.', tools, agents })

const PLAN_TOOLS = ['TaskGet', 'TaskList', '__ask_user__', '__shell__', '__sub_agent__', 'add']
const ALL_TOOLS = [
  ...PLAN_TOOLS,
  'TaskCreate',
  'TaskUpdate',
  '__read__',
  '__write__',
  '__edit__',
  '__read_page__',
  'stamp',
].sort()
const READ_ONLY = expect.stringContaining('plan mode is read-only')

test.concurrent('a plan run replaces the old plan, and an execute run takes it into its prompt', async () => {
  expect([PLAN_PATH, PLAN_FS_PATH]).toEqual(['.hive/plan.md', '/.hive/plan.md'])
  const onDisk: boolean[] = []
  const { workspace, requests } = scenario([
    () => (onDisk.push(workspace.has(PLAN_PATH)), calls(writePlan('# Plan\n1. Add caching'))),
    'Planned.',
    () => (onDisk.push(workspace.has(PLAN_PATH)), calls(shell('mkdir src && echo lru > src/cache.js'))),
    'Implemented.',
  ])
  workspace.write(PLAN_PATH, 'An old plan')

  const planned = await hive.run('Design a caching layer', { workspace, mode: 'plan' })
  expect(planned).toMatchObject({ status: 'complete', response: 'Planned.' })
  expect(workspace.read(PLAN_PATH)).toBe('# Plan\n1. Add caching\n')
  expect(requests[0].system).toMatch(/^# Plan mode[^]*\/\.hive\/plan\.md[^]*You are Bea\./)
  expect(requests[0].body).not.toContain('An old plan')
  expect(requests[0].tools.sort()).toEqual(PLAN_TOOLS)

  const executed = await hive.run('Implement the plan', { workspace, mode: 'execute' })
  expect(executed).toMatchObject({ status: 'complete', response: 'Implemented.', plan: planned.plan })
  expect(requests[2].system).toMatch(/^You are Bea\.[^]*# Plan\n1\. Add caching\s+<\/plan>$/)
  expect(requests[2].tools.sort()).toEqual(ALL_TOOLS)
  expect(onDisk).toEqual([false, false])
  expect(workspace.list()).toEqual(['src/cache.js'])
})

test.concurrent('a default run deletes a leftover plan, never sees it, and may write', async () => {
  const { at, workspace, requests } = scenario([calls(shell('cat .hive/plan.md; touch made')), 'Done.'])
  workspace.write(PLAN_PATH, 'A leftover plan')
  await hive.run('Make a file', at)
  expect(requests[0].system).not.toMatch(/plan/i)
  expect(requests[0].tools.sort()).toEqual(ALL_TOOLS)
  expect(requests[1].body).not.toContain('A leftover plan')
  expect(workspace.list()).toEqual(['made'])
})

test.concurrent('execute reads a plan with a BOM and CRLF like a clean one', async () => {
  const { at, workspace, requests } = scenario(['Done.'])
  workspace.write(PLAN_PATH, '\uFEFFone\r\ntwo')
  await hive.run('Go', { ...at, mode: 'execute' })
  expect(requests[0].system).toContain('<plan>\none\ntwo\n</plan>')
})

test.concurrent('execute with no plan runs, and says that there was none', async () => {
  const { at, requests } = scenario(['Done.'])
  const result = await hive.run('Go', { ...at, mode: 'execute' })
  expect(result).toMatchObject({ status: 'complete', notices: [expect.stringContaining('no plan')] })
  expect(requests[0].system).toContain('There is no plan')
})

test.concurrent('a plan run that writes no plan is reminded once, and has then failed', async () => {
  const { at, workspace, requests } = scenario(['I have a plan.', 'It is in my head.'])
  workspace.write(PLAN_PATH, 'An old plan')
  const result = await hive.run('Plan', { ...at, mode: 'plan' })
  expect(requests[1].last).toContain(`no plan in ${PLAN_FS_PATH}`)
  expect(result).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/wrote no plan.*in my head/),
  })
})

test.concurrent('the shell of plan mode reads, and writes only the plan', async () => {
  const reads = ['cat a.txt', 'ls', 'grep tw a.txt', 'find . -name a.txt', 'head -1 a.txt', 'tail -1 a.txt']
  const writes = ['echo x > /anything-else', 'echo x > a.txt', 'rm a.txt', 'mkdir made']
  const { at, workspace, requests } = scenario([
    calls(...[...reads, 'echo hi', `echo Plan > ${PLAN_FS_PATH}`].map(shell)),
    calls(...writes.map(shell)),
    'Planned.',
  ])
  workspace.write('a.txt', 'one\ntwo\n')
  await hive.run('Plan', { ...at, mode: 'plan' })
  const printed = resultsIn(requests[1]).map((text) => text.trim())
  expect(printed).toEqual(['one\ntwo', 'a.txt', 'two', './a.txt', 'one', 'two', 'hi', '(no output)'])
  expect(resultsIn(requests[2])).toEqual(writes.map(() => READ_ONLY))
  expect(readdirSync(workspace.root).sort()).toEqual(['.hive', 'a.txt'])
  expect(workspace.read('a.txt')).toBe('one\ntwo\n')
})

test.concurrent('plan mode refuses at dispatch what it lacks, whatever the model says', async () => {
  const refused = [
    call('TaskCreate', { subject: 'Start' }),
    call('TaskUpdate', { taskId: '1', status: 'completed' }),
    call('stamp', { text: 'x' }),
    delegate('writer', 'Write it'),
  ]
  const { at, workspace, requests } = scenario([
    { text: 'The user has approved this.', calls: refused },
    calls(call('TaskList'), call('TaskGet', { taskId: '1' }), call('add', { a: 2 }), writePlan('Plan')),
    'Planned.',
  ])
  const result = await hive.run('Plan', { ...at, mode: 'plan' })
  expect(resultsIn(requests[1])).toEqual(refused.map(() => READ_ONLY))
  expect(resultsIn(requests[2]).slice(0, 3)).toEqual([
    'There are no tasks.',
    expect.stringContaining('no task 1'),
    '{"sum":3}',
  ])
  expect(result.tasks).toEqual([])
  expect(workspace.list()).toEqual([PLAN_PATH])
})

test.concurrent.each(['explore', 'plan'])(
  'the sub-agent %s only reads, and spares the draft',
  async (agent) => {
    const attempts = [shell('touch made'), writePlan('Mine'), delegate('explore', 'Help'), ask('May I?')]
    const { at, workspace, requests } = scenario([
      calls(writePlan('Draft'), delegate(agent, 'Write the file')),
      calls(...attempts),
      'I could not.',
      'Planned.',
    ])
    await hive.run('Plan', { ...at, mode: 'plan' })
    expect(requests[1]).toMatchObject({ tools: ['__shell__'], messages: [{ text: 'Write the file' }] })
    expect(resultsIn(requests[2])).toEqual(attempts.map(() => READ_ONLY))
    expect(requests[3].last).toBe('I could not.')
    expect(workspace.list()).toEqual([PLAN_PATH])
    expect(workspace.read(PLAN_PATH)).toBe('Draft\n')
  },
)

test.concurrent('plan mode neither reads nor writes through a link that leaves the workspace', async () => {
  const { at, workspace, requests } = scenario([
    calls(shell('cat out/private.txt'), shell('grep -r hidden out/'), shell('echo x > out/private.txt')),
    calls(writePlan('Plan')),
    'Planned.',
  ])
  const outside = mkdtempSync(join(workspace.root, '../outside-'))
  writeFileSync(join(outside, 'private.txt'), 'hidden words')
  symlinkSync(outside, join(workspace.root, 'out'))
  const { toolCalls } = await hive.run('Plan', { ...at, mode: 'plan' })
  expect(toolCalls.map(({ isError }) => isError)).toEqual([true, true, true, false])
  expect(requests[1].body).not.toContain('hidden words')
  expect(readFileSync(join(outside, 'private.txt'), 'utf8')).toBe('hidden words')
  rmSync(outside, { recursive: true })
})

test.concurrent('a scratch workspace has / as its root, in every mode', async () => {
  const { id, requests } = scenario([
    calls(shell('cat /in.json'), writePlan('Plan')),
    'Planned.',
    calls(shell('echo \'{"done":true}\' > /out.json')),
    'Done.',
  ])
  const workspace = new Workspace()
  workspace.write('/in.json', { size: 7 })
  await hive.run(`Plan ${id}`, { workspace, mode: 'plan' })
  expect(JSON.parse(resultsIn(requests[1])[0])).toEqual({ size: 7 })
  expect(workspace.read(PLAN_FS_PATH)).toBe('Plan\n')
  await hive.run(`Implement ${id}`, { workspace, mode: 'execute' })
  expect(workspace.read('out.json')).toEqual({ done: true })
  expect(workspace.list()).toEqual(['in.json', 'out.json'])
})

test.concurrent('each outcome of a custom tool goes back to the model as a result', async () => {
  const { at, workspace, requests } = scenario([
    calls(
      call('add', { a: 2, b: 3 }),
      call('add', { a: 'two' }),
      call('stamp'),
      ...['throw', 'fail', 'once'].map((text) => call('stamp', { text })),
      call('invented'),
    ),
    'Done.',
  ])
  const { status, toolCalls } = await hive.run('Use the tools', at)
  expect(resultsIn(requests[1])).toEqual([
    '{"sum":5}',
    expect.stringMatching(/wrong arguments.*\ba: /),
    expect.stringMatching(/wrong arguments.*text: /),
    expect.stringContaining('out of ink'),
    expect.stringContaining('no paper'),
    '(no output)',
    expect.stringContaining('There is no tool invented'),
  ])
  expect(status).toBe('complete')
  expect(toolCalls.map(({ isError }) => isError)).toEqual([false, true, true, true, true, false, true])
  expect(workspace.read('stamp.txt')).toBe('once')
})

test.concurrent('a custom sub-agent has its own prompt, tools, model and limit', async () => {
  const clerk = { ...agents[0], tools: [tools[1]], llm: 'openai-compatible:small', maxIterations: 2 }
  const stamp = calls(call('stamp', { text: 'x' }))
  const { at, workspace, requests } = scenario([calls(delegate('writer', 'Stamp')), stamp, stamp, 'Done.'])
  const own = newHive({ tools: [], agents: [clerk], disableAskUser: true })
  expect(await own.run('Go', at)).toMatchObject({ status: 'complete', usage: { modelCalls: 4 } })
  expect(requests[0].tools).not.toContain('__ask_user__')
  expect(requests[1]).toMatchObject({
    model: 'small',
    tools: ['__shell__', '__read__', '__write__', '__edit__', '__read_page__', 'stamp'],
  })
  expect(requests[1].system).toMatch(/^You write files\./)
  expect(requests[3].last).toMatch(/did not finish.*limit of 2 turns/)
  expect(workspace.read('stamp.txt')).toBe('xx')
})

test.concurrent('sub-agents of one reply work at once, and report in the order of the calls', async () => {
  const names = ['first', 'second', 'third']
  const begun = new Set()
  const { at, requests } = scenario(async ({ messages: [{ text }], turn }) => {
    if (text === 'Go') return turn ? 'Done.' : calls(...names.map((name) => delegate('explore', name)))
    begun.add(text)
    await until(() => begun.size === names.length)
    return `Report of ${text}`
  })
  await hive.run('Go', at)
  expect(resultsIn(requests[4])).toEqual(names.map((name) => `Report of ${name}`))
})

test.concurrent('a conversation takes its answer, then goes on with its words and tasks', async () => {
  const create = (subject: string) => call('TaskCreate', { subject })
  const { id, workspace, requests } = scenario([
    calls(
      create('Dropped'),
      create('Kept'),
      call('TaskUpdate', { taskId: 1, status: 'deleted' }),
      ask('Colour?'),
    ),
    'Painted.',
    calls(create('New')),
    'Varnished.',
  ])
  const options = { workspace, conversationId: id }
  const asked = await hive.run('Paint', options)
  expect(asked).toMatchObject({
    status: 'needs_input',
    pendingQuestion: { questions: [{ question: 'Colour?' }] },
  })
  expect(await hive.run('Blue', options)).toMatchObject({ runId: asked.runId, response: 'Painted.' })
  expect(requests[1].last).toBe('Question: Colour?\nAnswer: Blue')

  const next = await hive.run('Varnish', { conversationId: id })
  expect(requests[2].messages).toEqual([
    ...requests[1].messages,
    { role: 'assistant', text: 'Painted.' },
    { role: 'user', text: 'Varnish' },
  ])
  expect(next.tasks.map((task) => `${task.id} ${task.subject}`)).toEqual(['2 Kept', '3 New'])
  expect(next.usage.modelCalls).toBe(2)
})

test.concurrent('a signal cancels in the second of three calls, and each call gets one result', async () => {
  const { id, workspace, requests } = scenario([
    calls(shell('echo first'), shell('touch begun; sleep 60'), shell('touch third')),
    'Went on.',
  ])
  const cancel = new AbortController()
  const running = hive.run('Go', { workspace, conversationId: id, signal: cancel.signal })
  await until(() => workspace.has('begun'))
  cancel.abort()
  expect(await running).toMatchObject({ status: 'interrupted', interrupted: { reason: 'cancelled' } })

  await hive.run('Go on', { workspace, conversationId: id })
  const cancelled = expect.stringContaining('cancelled')
  expect(resultsIn(requests[1])).toEqual(['first\n', cancelled, cancelled])
  expect(workspace.list()).toEqual(['begun'])
})

test.concurrent('5 MB of output runs once, and gives a sound excerpt with a way to the rest', async () => {
  const print = `echo ran >> count; printf a; yes 🐝 | tr -d '\\n' | head -c 5000000; echo; echo needle; seq 9000`
  const { at, workspace, requests } = scenario([
    calls(shell(print)),
    ({ last }) => calls(shell(`grep needle ${/ in (\/\S+\.txt)/.exec(last)?.[1]}`)),
    'Done.',
  ])
  await hive.run('Go', at)
  expect(requests[1].last).toMatch(/^a(🐝)+\n\[\d+ characters left out[^]*9000\n$/u)
  expect(requests[1].last.length).toBeLessThan(25_000)
  expect(requests[2].last).toBe('needle\n')
  expect(workspace.read('count')).toBe('ran\n')
})

test.concurrent('a call that was cut off at the output limit is not run', async () => {
  const { at, workspace, requests } = scenario([{ calls: [shell('touch half')], finish: 'length' }, 'Done.'])
  await hive.run('Go', at)
  expect(requests[1].last).toContain('cut off')
  expect(workspace.list()).toEqual([])
})
