// Worker processes on one Temporal server and one S3 store, with scripted models.
import { execFile } from 'node:child_process'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { MAIN } from '../support/cli.js'
import { gate } from '../support/gate.js'
import { ask, built, calls, harness, resultsIn, shell, until, writePlan } from '../support/harness.js'
import { needs } from '../support/programs.js'
import { kindOf, scriptedResearcher } from '../support/research-model.js'
import { scriptedModel } from '../support/scripted-model/index.js'
import { sessionIn } from '../support/sessions.js'
import { startSeaweedFs } from './seaweedfs.js'
import { cluster, type HostScript } from './support.js'
import { freePorts } from '../support/ports.js'

const { openStore } = await built('adapters/store/store.js')
const programs = needs('bwrap', 'weed')
const s3 = programs.found ? await startSeaweedFs() : undefined
const clusterTest = (name: string, body: () => Promise<void>) => programs.concurrent(name, body, 240_000)
const { client: temporal } = await harness()
afterAll(() => s3?.stop())

const scripts = new Map<string, HostScript>()
const byTask: HostScript = (request, host) =>
  scripts.get(/job-[a-z]+/.exec(request.body)?.[0] ?? '')?.(request, host) ?? { status: 400 }
const storeAt = (prefix: string) => ({ ...s3?.env, WAGGLE_STORE: `s3://team/${prefix}` })
const never = new Promise<never>(() => undefined)
const metricsAt = async (port: number) => (await fetch(`http://127.0.0.1:${port}/metrics`)).text()

const waggle = (env: object, ...args: string[]) =>
  new Promise<Record<string, unknown>>((resolve) =>
    execFile(process.execPath, [MAIN, ...args, '--json'], { env: { ...env } }, (error, stdout) =>
      resolve({ ...JSON.parse(stdout), code: error?.code ?? 0 }),
    ),
  )

const FACTS = {
  bridge: ['When did the bridge open?', 'The bridge opened in 1932 after long delays.'],
  tunnel: ['How deep is the tunnel?', 'The tunnel lies 48 metres deep under the strait.'],
  ferry: ['Who runs the ferry?', 'The ferry is run by a cooperative of islanders.'],
  tram: ['What powers the tram?', 'The tram is powered by a tidal turbine.'],
} as const

clusterTest(
  'a host is killed for good in a step: others finish its research, and its agent waits',
  async () => {
    const researcher = scriptedResearcher(Object.fromEntries(Object.values(FACTS)))
    const asked: { host: string; kind?: string; last: string }[] = []
    const readsBy = (host: string) => asked.filter((each) => each.kind === 'task' && each.host === host)
    const { work, disk, startHost, client, queue } = cluster(storeAt('kill'), (request, host) => {
      const kind = kindOf(request)
      if (!kind)
        return [calls(ask('Now?')), calls(shell('echo "$ON_HOST" > made')), 'Made.'][request.turn] ?? ''
      if (kind === 'judge' || request.turn > 0) return researcher(request)
      asked.push({ host, kind, last: request.last })
      return host === 'a' && readsBy('a').length > 2 ? never : researcher(request)
    })
    for (const [topic, [, fact]] of Object.entries(FACTS)) disk('a').write(`notes/${topic}.txt`, fact)
    disk('a').write('shop/README', '')
    const hive = client({ hostTimeout: 10 })
    const scope_items = Object.entries(FACTS).map(([topic, [question]]) => ({
      topic,
      priority: 'high',
      type: 'research',
      questions: [question],
    }))

    // It is alone at first, so it is sure to be the host of both runs and to hold the steps.
    const a = await startHost('a')
    const out = join(work, 'out')
    const researching = hive.research(
      { brief: { goal: 'The crossings', language: 'en', scope_items } },
      { id: `${queue}-research`, out, sources: [join(work, 'notes')], depth: 'executive', yes: true },
    )
    const agent = await hive.run('Make a file', { workspace: { root: join(work, 'shop') } })
    await until(async () => {
      const tasks = readsBy('a').length === 4 && (await hive.inspect(`${queue}-research`)).research?.tasks
      return tasks && tasks.filter(({ status }) => status === 'completed').length === 2
    })
    await Promise.all([startHost('b'), startHost('c')])
    a.signal('SIGKILL')
    await a.exited
    for (const lost of ['out', 'notes']) rmSync(disk('a').at(lost), { recursive: true })
    await hive.answer(agent.runId, 'Yes')
    const [research, waiting] = await Promise.all([researching, hive.resume(agent.runId)])

    expect(research).toMatchObject({ status: 'complete', research: { coverage: 100 } })
    expect(research.notices.join()).toContain(
      `The host a does not answer, so the run goes on at ${research.host}`,
    )
    const heir = disk(research.host ?? '')
    expect(['b', 'c'].filter((host) => disk(host).has('out'))).toEqual([research.host])
    for (const [, fact] of Object.values(FACTS)) expect(heir.read('out/output/findings.json')).toContain(fact)
    expect(readdirSync(heir.at('out/state/sources'))).toHaveLength(4)
    // Only the two calls that it held are made again.
    const again = asked.filter(({ host, kind }) => host !== 'a' && ['plan', 'task'].includes(kind ?? ''))
    expect(again.map(({ last }) => last).sort()).toEqual(
      readsBy('a')
        .slice(2)
        .map(({ last }) => last)
        .sort(),
    )

    expect(waiting).toMatchObject({ status: 'interrupted', interrupted: { reason: 'host_gone' } })
    expect(waiting.interrupted?.message).toContain(`waggle worker --task-queue ${queue} --host a`)
    await startHost('a')
    await temporal.workflow.getHandle(agent.runId).result()
    expect(disk('a').read('shop/made')).toBe('a\n')
    expect(readdirSync(work)).toEqual([])
  },
)

const team = cluster(storeAt('team'), byTask)
const [metricsPort] = await freePorts(1)
const starting = programs.found
  ? Promise.all([team.startHost('x', ['--metrics', `${metricsPort}`]), team.startHost('y')])
  : undefined
const within = (folder: string) => ({ workspace: { root: join(team.work, folder) } })

clusterTest('commands run only on the host with the workspace, while model calls spread', async () => {
  await starting
  team.disk('y').write('api/README', '')
  const callers = new Set<string>()
  const ranOn: string[] = []
  scripts.set('job-spread', (request, host) => {
    callers.add(host)
    ranOn.push(...resultsIn(request).map((text) => text.trim()))
    return callers.size === 2 && request.turn > 3
      ? 'Done.'
      : calls(shell(`echo "$ON_HOST" | tee -a log # ${request.turn}`))
  })

  const result = await team.client().run('job-spread', within('api'))

  expect(result).toMatchObject({ status: 'complete', host: 'y', response: 'Done.' })
  expect([...new Set(ranOn)]).toEqual(['y'])
  expect(team.disk('y').read('api/log')).toBe('y\n'.repeat(result.toolCalls.length))
  expect(team.disk('x').has('api')).toBe(false)
  const metrics = await metricsAt(metricsPort)
  expect(metrics).toMatch(/^waggle_model_calls_total\{.*outcome="ok".*\} [1-9]/m)
  expect(metrics).toMatch(/^waggle_model_tokens_total\{.*direction="in".*\} [1-9]/m)
  expect(metrics).toMatch(/^temporal_activity_execution_latency/m)
})

clusterTest('a client with no key and no workspace starts, answers, approves, shows and prunes', async () => {
  await starting
  team.disk('x').write('site/README', '')
  const replies = [calls(ask('Which colour?')), calls(writePlan('Paint it blue')), 'Planned.']
  replies.push(calls(shell('echo blue > colour')), 'Painted.')
  scripts.set('job-review', () => replies.shift() ?? '')
  const { clientEnv: env } = team
  const hive = team.client()
  const id = `${team.queue}-review`

  const started = await waggle(env, 'run', 'job-review', '--workspace', join(team.work, 'site'), '--id', id)
  expect(started).toMatchObject({ code: 3, status: 'needs_input', host: 'x' })
  await hive.answer(id, 'Blue')
  expect((await hive.resume(id)).plan?.text).toContain('Paint it blue')
  await hive.review(id, { decision: 'approve' })
  expect(await hive.resume(id)).toMatchObject({ status: 'complete', usage: { modelCalls: 5 } })
  expect(team.disk('x').read('site/colour')).toBe('blue\n')

  const metrics = await metricsAt(metricsPort)
  expect(metrics).toMatch(/^waggle_tool_calls_total\{outcome="ok"\} [1-9]/m)
  await expect(hive.diff(id)).rejects.toThrow('are on the host x')
  const stranger = team.client({ env: { ...env, WAGGLE_STORE: '' } })
  expect((await stranger.inspect(id)).notices.join()).toMatch(
    /in the store s3:\/\/team\/team .*Set WAGGLE_STORE/,
  )

  await expect(stranger.run('蜂'.repeat(99_000))).rejects.toThrow('A text this long goes through the store')

  const { memo } = await temporal.workflow.getHandle(id).describe()
  const stored = async () => (await openStore(env).blobs.measure(`runs/${memo?.uid}`)).bytes
  const bytes = await stored()
  await until(
    async () =>
      (await temporal.workflow.count(`WorkflowId = '${id}' AND ExecutionStatus = 'Completed'`)).count,
  )
  const pruned = await waggle(env, 'prune', id)
  expect(pruned).toMatchObject({ code: 0, removed: [{ runId: id }] })
  expect([bytes > 0, Number(pruned.bytes) >= bytes, await stored()]).toEqual([true, true, 0])
})

clusterTest('a client plans and runs a project that only a host holds', async () => {
  await starting
  const disk = team.disk('x')
  disk.write('mill/README', '')
  const sessions = [
    { name: 'wheel', objective: 'Make the wheel', verify: 'grep x wheel' },
    { name: 'stone', objective: 'Make the stone', verify: 'cmp wheel stone', depends_on: ['wheel'] },
  ]
  scripts.set('job-mill', (request) => {
    const name = sessionIn(request)
    if (!name) return JSON.stringify({ phases: [{ name: 'Build', sessions }] })
    return request.turn === 0 ? calls(shell(`echo "$ON_HOST" >> ${name}`)) : 'Done.'
  })
  const hive = team.client({ systemPrompt: 'job-mill' })

  await expect(hive.runProject(within('mill'))).rejects.toThrow('waggle project plan')
  const planned = await hive.planProject('A mill', { ...within('mill'), yes: true })
  expect(planned).toMatchObject({ status: 'complete', host: 'x' })
  expect(await hive.runProject(within('mill'))).toMatchObject({
    status: 'complete',
    project: { counts: { completed: 2 } },
  })
  expect(disk.read('mill/stone')).toBe('x\n')
  expect(disk.read('mill/.ctx/plan.md')).toContain('| stone | completed |')
})

clusterTest('a client continues research whose folder only a host holds', async () => {
  await starting
  const disk = team.disk('y')
  for (const topic of ['bridge', 'ferry'] as const) disk.write(`isle/job-isle ${topic}.txt`, FACTS[topic][1])
  const out = join(team.work, 'crossings')
  const hive = team.client()
  const change = {
    scope_item_id: 'new',
    topic: 'job-isle ferry',
    type: 'research',
    questions: [FACTS.ferry[0]],
  }
  const cues = Object.fromEntries(Object.values(FACTS))
  scripts.set('job-isle', scriptedResearcher(cues, { change: () => JSON.stringify({ changes: [change] }) }))
  const item = { topic: 'job-isle', priority: 'high', type: 'research', questions: [FACTS.bridge[0]] }
  const brief = { goal: 'job-isle', language: 'en', scope_items: [item] }
  const options = { out, sources: [join(team.work, 'isle')], depth: 'executive', yes: true }
  expect(await hive.research({ brief }, options)).toMatchObject({ status: 'complete', host: 'y' })
  expect(disk.read('crossings/output/findings.json')).not.toContain(FACTS.ferry[1])

  const continued = await hive.continueResearch(out, FACTS.ferry[0], { yes: true })
  expect(continued).toMatchObject({ status: 'complete', host: 'y', research: { coverage: 100 } })
  for (const topic of ['bridge', 'ferry'] as const)
    expect(disk.read('crossings/output/findings.json')).toContain(FACTS[topic][1])
  await expect(hive.continueResearch(join(team.work, 'none'), 'More', { yes: true })).rejects.toThrow(
    'is not a folder',
  )
  expect(['x', 'y'].filter((host) => team.disk(host).has('none'))).toEqual([])
})

clusterTest('a host is never guessed, and one path on two hosts is two workspaces', async () => {
  await starting
  for (const host of ['x', 'y']) team.disk(host).write('both/README', '')
  scripts.set('job-twins', () => calls(ask('Go on?')))
  const start = (folder: string, config = {}) => team.client(config).run('job-twins', within(folder))

  await expect(start('both')).rejects.toThrow(/The hosts x, y each have a folder .* --host/)
  await expect(start('nowhere')).rejects.toThrow(/No host can take the run. x: .* is not a folder. y: /)
  await expect(start('both', { host: 'z', hostTimeout: 2 })).rejects.toThrow('name one of: x, y.')
  const tools = [
    { name: 'deploy', description: 'Deploys', parameters: { type: 'object' }, execute: () => never },
  ]
  await expect(start('both', { host: 'x', tools })).rejects.toThrow('x: It lacks the tool deploy')
  const runs = await Promise.all(['x', 'y'].map((host) => start('both', { host })))
  expect(runs.map(({ status, host }) => `${status} ${host}`)).toEqual(['needs_input x', 'needs_input y'])
  await expect(start('both', { host: 'x' })).rejects.toThrow('is still live')
  for (const { runId } of runs)
    expect((await team.client().cancel(runId)).interrupted?.reason).toBe('cancelled')
})

clusterTest('a run waits for a worker, which limits its model calls, and drains on a signal', async () => {
  const { client, envOf, startHost, queue } = cluster(storeAt('drain'), byTask)
  const [port] = await freePorts(1)
  const held = [gate(), gate()]
  const seen: string[] = []
  scripts.set('job-drain', async ({ body }) => {
    await held[seen.push(/job-drain \d/.exec(body)?.[0] ?? '') - 1]?.opened
    return 'Done.'
  })
  const hive = client()

  const runs = await Promise.all([1, 2, 3].map((number) => hive.run(`job-drain ${number}`)))
  for (const { interrupted } of runs)
    expect(interrupted?.message).toContain(`No worker polls the queue ${queue}`)
  await expect(hive.run('蜂'.repeat(99_000))).rejects.toThrow('A text this long goes through the store')
  const worker = await startHost('w', ['--max-model-calls', '2', '--grace', '600', '--metrics', `${port}`])
  await until(async () => seen.length >= 2 && /waggle_model_calls_waiting 1$/m.test(await metricsAt(port)))
  worker.signal('SIGTERM')
  await until(() => worker.said().includes('have 600 s to finish'))
  held[0]?.open()
  await until(async () => /waggle_model_calls_active 1$/m.test(await metricsAt(port)))
  worker.signal('SIGTERM')
  expect(await worker.exited).toBe(0)
  expect(seen).toHaveLength(2)

  // A client with another store judges no signal for them. On the worker's host it knows at once that the worker has gone.
  const stranger = client({ env: { ...envOf('w'), WAGGLE_STORE: '' } })
  await expect(stranger.answer(runs[0].runId, 'Late', { questionId: 'q9' })).rejects.toThrow(
    'acts on it when a worker',
  )

  // A worker with another store does none of their steps.
  const stray = await startHost('v', [], storeAt('other'))
  const described = () => Promise.all(runs.map(({ runId }) => temporal.workflow.getHandle(runId).describe()))
  await until(async () =>
    JSON.stringify(await described()).includes('The host v uses the store s3://team/other'),
  )
  stray.signal('SIGTERM')
  await stray.exited

  await startHost('w')
  const results = await Promise.all(runs.map(({ runId }) => hive.resume(runId)))
  expect(results.map(({ status }) => status)).toEqual(['complete', 'complete', 'complete'])
  // The call that ended in the grace is kept, the one that was cut is made again, and the one that waited is made once.
  const times = (task?: string) => seen.filter((each) => each === task).length
  expect([times(seen[0]), times(seen[1]), seen.length]).toEqual([1, 2, 4])
})

clusterTest(
  'a call that outlasts the grace is handed back, and the next worker counts its cost',
  async () => {
    const { client, startHost } = cluster(storeAt('grace'), byTask)
    const [port] = await freePorts(1)
    const priced = await scriptedModel([() => never, 'Done.'], { provider: 'anthropic' })
    try {
      const worker = await startHost('g', ['--grace', '1'], priced.env)
      const hive = client()
      const running = hive.run('Go')
      await until(() => priced.requests.length === 1)
      worker.signal('SIGTERM')
      expect(await worker.exited).toBe(0)

      await startHost('g', ['--metrics', `${port}`], priced.env)
      const { status, usage } = await hive.resume((await running).runId)
      expect([status, usage.modelCalls, priced.requests.length]).toEqual(['complete', 1, 2])
      expect(usage.cost).toBeGreaterThan(0)
      const metrics = await metricsAt(port)
      expect(/^waggle_model_cost_microdollars_total\S* (\d+)$/m.exec(metrics)?.[1]).toBe(
        String(Math.round(usage.cost * 1e6)),
      )
    } finally {
      await priced.close()
    }
  },
)
