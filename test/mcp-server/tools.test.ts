// What a calling agent can do and read through `waggle mcp`. The model is a scripted test double.
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { ask, cli, shell, until } from '../support/cli.js'
import { gate } from '../support/gate.js'
import { inOwnHome } from '../support/serve.js'
import { connect, disconnectAll } from './support.js'

afterAll(disconnectAll)

test.concurrent('a run is started, answered, read in pages and followed up', async () => {
  const long = `${'🐝 word '.repeat(5000)}The end`
  const question = ask({ question: 'Which name?' })
  const user = await inOwnHome([question, shell('echo bee > name.txt'), long, 'Followed up'])
  await user.write('noisy.mjs', "process.stdout.write('noise\\n'); console.log('more'); export default {}")
  const { client, call, settled, start, faults } = await connect(user, ['--agent', 'noisy.mjs'])
  const { tools } = await client.listTools()
  expect(
    tools
      .map(({ name }) => name)
      .sort()
      .join(' '),
  ).toBe('answer cancel list read resume send start wait')
  expect(JSON.stringify(tools).length).toBeLessThan(6000)

  const input = { kind: 'agentRun', id: user.id, task: 'Name it', check: 'test -f name.txt' }
  const id = await start(input)
  expect(await settled(id)).toMatchObject({
    status: 'needs_input',
    hint: expect.stringContaining('Call answer'),
    pendingQuestion: { id: 'q1', questions: [{ question: 'Which name?' }] },
  })
  expect(await start(input)).toBe(id)
  expect(await call('send', { id, text: 'bee' })).toMatchObject({ code: 'refused' })
  expect(await call('answer', { id, answer: 'bee', questionId: 'q2' })).toMatchObject({ code: 'refused' })
  expect(await call('answer', { runId: id, answer: 'bee' })).toMatchObject({ verdict: 'Answered q1.' })

  const done = await settled(id)
  expect(done).toMatchObject({ status: 'complete', open: false, verified: true })
  expect(user.model.requests[1].last).toContain('Answer: bee')
  expect(JSON.stringify(done).length).toBeLessThan(17_000)
  expect(done.response).toMatch(/Call read for the whole[^]*The end$/)
  const pages = []
  for (let offset = 0; offset !== undefined; offset = pages.at(-1).nextOffset)
    pages.push(await call('read', { id, part: 'response', offset }))
  expect(pages.map(({ text }) => text.isWellFormed())).toEqual([true, true, true])
  expect(pages.map(({ text }) => text).join('')).toBe(long)
  expect((await call('read', { id, part: 'diff' })).text).toContain('+bee')
  expect((await call('read', { id, part: 'steps' })).text).toContain('echo bee > name.txt')

  const followUp = await call('send', { id, text: 'And now?' })
  expect(await settled(followUp.runId)).toMatchObject({ follows: id, response: 'Followed up' })
  expect((await call('list')).runs).toContainEqual(
    expect.objectContaining({ runId: followUp.runId, open: false }),
  )
  expect(faults).toEqual([])
})

test.concurrent(
  'a wait reports progress, never says done early, and its cancellation leaves the run',
  async () => {
    const reply = gate()
    const user = await inOwnHome((request) => (request.turn === 0 ? reply.holds('Done')() : 'Done'))
    const { call, settled, start } = await connect(user)
    const id = await start({ kind: 'agentRun', task: 'Work', check: 'false' })
    const cancel = new AbortController()
    const reports = []
    const onprogress = (report) => (reports.push(report), cancel.abort())
    await expect(call('wait', { id }, { signal: cancel.signal, onprogress })).rejects.toThrow()
    expect(reports[0]).toMatchObject({ progress: 1, message: expect.stringContaining('running') })
    expect(await call('wait', { id, seconds: 0.2 })).toMatchObject({
      status: 'running',
      open: true,
      hint: expect.stringContaining('still running'),
    })
    reply.open()
    expect(await settled(id)).toMatchObject({ verified: false, hint: expect.stringContaining('not done') })
  },
)

test.concurrent('a parked run is resumed, unless a person paused it, and can be cancelled', async () => {
  const user = await inOwnHome([{ status: 401 }, { text: 'Thinking', stall: true }])
  const { call, settled, start } = await connect(user)
  const id = await start({ kind: 'agentRun', task: 'Work' })
  expect(await settled(id)).toMatchObject({ open: true, interrupted: { reason: 'auth' } })
  expect(await call('resume', { id })).toMatchObject({ status: 'running' })
  await until('the second request', () => user.model.requests.length === 2)
  await user.waggle('pause', id)
  expect((await settled(id)).hint).toContain('they paused it')
  expect(await call('resume', { id })).toMatchObject({ code: 'forbidden' })
  expect(await call('send', { id, text: 'Go on' })).toMatchObject({ code: 'forbidden' })
  expect(await call('cancel', { id })).toMatchObject({ open: false, interrupted: { reason: 'cancelled' } })
})

test.concurrent("a person's pause holds on a run that was parked already", async () => {
  const user = await inOwnHome([{ status: 401 }, 'Done'])
  const { call, settled, start } = await connect(user)
  const id = await start({ kind: 'agentRun', task: 'Work' })
  await settled(id)
  await user.waggle('pause', id)
  expect(await settled(id)).toMatchObject({
    interrupted: { reason: 'auth', isAlsoPaused: true },
    hint: expect.stringContaining('they paused it'),
  })
  expect(await call('resume', { id })).toMatchObject({ code: 'forbidden' })
  expect(await call('send', { id, text: 'Go on' })).toMatchObject({ code: 'forbidden' })
  expect(user.model.requests).toHaveLength(1)
  await user.waggle('resume', id)
  expect(await settled(id)).toMatchObject({ status: 'complete', response: 'Done' })
})

test.concurrent('bad input, and input past the ceiling, is named and starts nothing', async () => {
  const [user, other] = [await inOwnHome(), await cli()]
  const { call } = await connect(user)
  const task = { kind: 'agentRun', id: user.id, task: 'Work' }
  for (const [input, code, field] of [
    [{ kind: 'chat' }, 'invalid_input', 'kind'],
    [{ ...task, tsak: 'Work' }, 'invalid_input', 'tsak'],
    [{ ...task, workspace: other.root }, 'forbidden', 'workspace'],
    [{ ...task, sandbox: 'off' }, 'forbidden', 'sandbox'],
    [{ ...task, allowNetwork: true }, 'forbidden', 'allowNetwork'],
    [{ ...task, executor: 'acp:true' }, 'forbidden', 'executor'],
  ] as const)
    expect(await call('start', input)).toMatchObject({ code, field })
  expect(await call('wait', { id: user.id })).toMatchObject({ code: 'not_found' })
  expect(await call('wait')).toMatchObject({ code: 'invalid_input', field: 'id' })
})

test.concurrent('it fails on stderr alone, and leaves nothing behind if it is never used', async () => {
  const user = await inOwnHome()
  expect(await user.waggle('mcp', '--json', '--root', 'missing')).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('is not a folder'),
  })
  const { child, ended } = user.start(['mcp'])
  child.stdin.end('{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
  const { code, stdout } = await ended
  expect([code, JSON.parse(stdout)]).toEqual([0, { jsonrpc: '2.0', id: 1, result: {} }])
  await until('the log to go', async () => (await readdir(join(user.env.WAGGLE_HOME, 'logs'))).length === 0)
  expect(await readdir(user.env.WAGGLE_HOME)).toEqual(['logs'])
})
