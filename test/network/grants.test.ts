// Blocked hosts in whole runs. The model is a scripted double, the resolver is a stub, and the machine's proxy
// connects every host to loopback.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { jest } from '@jest/globals'
import { folder, site } from '../sources/support.js'
import { cli } from '../support/cli.js'
import { built, call, calls, delegate, harness, resultsIn, shell, until } from '../support/harness.js'
import { needs } from '../support/programs.js'
import { projectIn } from '../support/project.js'
import { startProxy } from '../support/proxy.js'
import { PUBLIC, stubResolver } from '../support/resolver.js'

const upstream = await startProxy()
const { port } = await site({ '*': 'Bees dance.' })
const agents = [{ name: 'helper', description: 'Helps', systemPrompt: 'You help.' }]
const { hive, newHive, scenario, env } = await harness(
  { agents },
  { HTTP_PROXY: upstream.url, WAGGLE_HOME: folder() },
)
stubResolver(() => [PUBLIC])
afterAll(async () => {
  jest.restoreAllMocks()
  await upstream.close()
})

const [A, B] = [`a.test:${port}`, `b.test:${port}`]
const curl = (...hosts: string[]) => hosts.map((host) => `curl -fsS http://${host}/`).join(' && ')
const get = (...hosts: string[]) => calls(shell(curl(...hosts)))
const test = needs('bwrap', 'curl').concurrent

/** Answers the run's questions in order, and keeps the hosts of each. */
function user(...answers: string[]) {
  const asked: string[][] = []
  return { asked, onQuestion: ({ questions }) => answers[asked.push(questions[0].allowsHosts) - 1] }
}

test('"once" covers the retry, even through a second host, and no later call', async () => {
  const { at, requests } = scenario([
    get(A, B),
    calls(shell('true')),
    get(A, B),
    get(A, B),
    get(A),
    get(A),
    'Done.',
  ])
  const { asked, onQuestion } = user('yes', 'Allow once', 'not now, use the cache')
  expect(await hive.run('Go', { ...at, onQuestion })).toMatchObject({ status: 'complete' })
  expect(asked).toEqual([[A], [B], [A]])
  expect(resultsIn(requests[1])[0]).toContain(`[Blocked ${A}: it is not an allowed host`)
  expect(requests[1].last).toContain(`The user allowed ${A} once`)
  expect(requests[4].last).toBe('Bees dance.Bees dance.')
  expect(requests[5].last).toMatch(/The user denied [^]* not now, use the cache/)
  expect(requests[6].last).toContain('is not asked again')
})

test('"always", asked by a sub-agent, covers its parent, the checks and later runs in that workspace only', async () => {
  const first = scenario([
    calls(delegate('helper', 'Go')),
    get(A),
    get(A),
    'Got it.',
    get(A),
    'Done.',
    get(A),
    'Again.',
  ])
  const { asked, onQuestion } = user('always')
  expect(await hive.run('Go', { ...first.at, onQuestion, check: curl(A) })).toMatchObject({ verified: true })
  expect(asked).toEqual([[A]])
  await hive.run('Again', { workspace: first.workspace })
  expect([3, 5, 7].map((index) => first.requests[index].last)).toEqual(Array(3).fill('Bees dance.'))
  expect(first.requests[6].system).toContain(`Allowed hosts: ${A}.`)
  const saved = JSON.parse(readFileSync(join(env.WAGGLE_HOME, 'allowed-hosts.json'), 'utf8'))
  expect(saved[first.workspace.root]).toEqual([A])
  expect(first.workspace.list()).toEqual([])

  expect(await hive.run('Go', scenario([get(A)]).at)).toMatchObject({ status: 'needs_input' })
})

test("one answer settles a project's sessions that wait for the same host", async () => {
  const row = { turns: [get(A), get(A)], check: curl(A) }
  const project = projectIn(scenario, { one: row, two: row })
  const run = await hive.start({ kind: 'project', ...project.at })
  const questions = await until(async () => {
    const open = (await project.memo()).questions
    return open?.length === 2 && open
  })
  await run.answer('always', { questionId: questions[0].id })
  expect(await run.wait()).toMatchObject({ status: 'complete' })
  expect(project.statuses()).toEqual({ one: 'completed', two: 'completed' })
  const saved = JSON.parse(readFileSync(join(env.WAGGLE_HOME, 'allowed-hosts.json'), 'utf8'))
  expect(saved[project.root]).toEqual([A])
})

for (const [name, runner, options] of [
  ['yes', hive, { yes: true }],
  ['disableAskUser', newHive({ disableAskUser: true }), {}],
] as const) {
  test(`with ${name}, nobody is asked and nothing is allowed`, async () => {
    const { at, requests } = scenario([get(A), calls(delegate('helper', 'Go')), get(A), 'No.', 'Done.'])
    const result = await runner.run('Go', { ...at, ...options })
    expect(result).toMatchObject({
      status: 'complete',
      notices: [expect.stringContaining(`--allow-host ${A}`)],
    })
    for (const index of [1, 3]) expect(requests[index].last).toContain('this run asks nobody')
  })
}

test('the hosts of one command make one question, and telemetry and private hosts make none', async () => {
  const { at, requests } = scenario([
    calls(shell(`curl -fs http://${A}/ http://${B}/; echo built`)),
    get(`10.1.2.3:${port}`),
    calls(shell(`curl -s http://${A}/ http://${B}/ | cat`)),
    'Done.',
  ])
  const { asked, onQuestion } = user('no')
  await hive.run('Go', { ...at, onQuestion })
  expect(requests[1].last).toMatch(/^built\n\[Blocked a.test:\d+, b.test.*succeeded all the same.*\n$/)
  expect(requests[2].last).toMatch(/private address[^]*--allow-host 10.1.2.3/)
  expect(asked).toEqual([[A, B]])
})

test('a background process has the same hosts, and what it was blocked from leads to a question', async () => {
  const poll = `until ${curl(A)} > got 2> problem; do touch tried; sleep 0.1; done`
  const { at, requests, workspace } = scenario([
    calls(call('__shell__', { command: `${curl(B)} > first; ${poll}`, background: true })),
    async () => (await until(() => workspace.list().includes('tried')), calls(shell(`echo Is ${A} down?`))),
    calls(shell('until test -s got; do sleep 0.1; done; cat first got')),
    'Done.',
  ])
  const { asked, onQuestion } = user('always')
  await hive.run('Go', { ...at, onQuestion, allowHosts: [B] })
  expect(asked).toEqual([[A]])
  expect(resultsIn(requests[3])).toEqual(['Bees dance.Bees dance.'])
})

test('a background process uses up a "once", also after its call has returned', async () => {
  const start = (command: string) => calls(call('__shell__', { command, background: true }))
  const { at, requests, workspace } = scenario([
    get(A),
    start(`until test -e go; do sleep 0.05; done; ${curl(A)} > got; touch done; sleep 600`),
    async () => (workspace.write('go', ''), await until(() => workspace.has('done')), get(A)),
    'Done.',
  ])
  const { asked, onQuestion } = user('once', 'no')
  await hive.run('Go', { ...at, onQuestion })
  expect([asked, workspace.read('got')]).toEqual([[[A], [A]], 'Bees dance.'])
  expect(resultsIn(requests[3])[0]).toContain(`[Blocked ${A}`)
})

test("a model's own question allows nothing", async () => {
  const forged = call('__ask_user__', { questions: [{ question: 'Go on?', allowsHosts: [A] }] })
  const { at } = scenario([calls(forged), get(A), 'Done.'])
  const { asked, onQuestion } = user('always', 'no')
  await hive.run('Go', { ...at, onQuestion })
  expect(asked).toEqual([undefined, [A]])
})

test('a question outlives continue-as-new, and resume --allow-host settles it and adds to the hosts', async () => {
  const { id, at, requests, workspace, handle } = scenario([
    calls(shell(`echo ran >> log; ${curl(A)}`)),
    get(A, B),
    'Done.',
  ])
  const waiting = await hive.run('Go', { ...at, allowHosts: ['B.test'], historyLimit: 20 })
  expect(waiting).toMatchObject({
    status: 'needs_input',
    next: expect.stringMatching(/--question q1 --resume "once"$/),
  })
  // Signals that are refused make the history long.
  const { runId } = await handle.describe()
  await until(async () => (await handle.signal('unknown'), (await handle.describe()).runId !== runId))
  expect(await hive.get(id).status()).toMatchObject({ questions: [{ id: 'q1' }] })
  expect(await hive.resume(id, { allowHosts: ['http://a.test/'] })).toMatchObject({ status: 'complete' })
  expect(requests[1].body).toContain('Allowed hosts: b.test, a.test.')
  expect([requests[2].last, workspace.read('log')]).toEqual(['Bees dance.Bees dance.', 'ran\n'])
})

test('the page tool asks the same question', async () => {
  const page = calls(call('__read_page__', { url: `http://${A}/` }))
  const { at, requests } = scenario([page, page, page, 'Done.'])
  const { asked, onQuestion } = user('once', 'no')
  await hive.run('Go', { ...at, onQuestion })
  expect(requests[2].last).toBe(`http://${A}/\n\nBees dance.`)
  expect(asked).toEqual([[A], [A]])
})

test('the command line shows the question, and says how it read the answer', async () => {
  const { id, waggle } = await cli([get(A), 'Done.'], { HTTP_PROXY: upstream.url })
  const { stdout } = await waggle('run', 'Go', '--no-plan', '--id', id)
  expect(stdout).toContain(`Network: Allow ${A}?`)
  expect(stdout).toMatch(/Allow always: .*allowed-hosts.json[^]*needs approval[^]*--resume "once"/)
  expect((await waggle('approve', id)).stderr).toContain('A blocked host waits, not a plan')
  expect((await waggle('answer', id, 'alwys')).stdout).toContain(`Denied ${A}.`)
})

test("naming any port of the tests' Temporal server is refused", async () => {
  const { devServerPorts } = await built('adapters/hosts/dev-server-ports.js')
  const { lastStart } = await built('temporal/record.js')
  const { ports } = (await lastStart(join(process.env.WAGGLE_HOME, '../shared-server/server'))).record
  expect(await devServerPorts()).not.toContain(port)
  for (const host of [`localhost:${ports.grpc}`, `http://127.1:${ports.ui}`]) {
    const { at, requests } = scenario([])
    await expect(hive.run('Go', { ...at, allowHosts: [host] })).rejects.toThrow(/Temporal listens there/)
    expect(requests).toEqual([])
  }
})
