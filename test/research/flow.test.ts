// The research workflow with no model, on the real Temporal server and real files.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { gate } from '../support/gate.js'
import { harness, Hive, serveQueue, until } from '../support/harness.js'

const { client, newHive } = await harness()
const root = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-research-')))
const taskQueue = `research-${randomUUID()}`
const fixture = (name: string) =>
  readFileSync(new URL(`../fixtures/briefs/${name}.json`, import.meta.url), 'utf8')
const [STANDARD, CONTINUATION] = [JSON.parse(fixture('standard')), JSON.parse(fixture('continuation'))]
const COST = 'What does installation cost per kW?'
const NOISE = 'How loud is the plant room?'
const ON_COST = { goal: 'Price a heat pump', scope_items: [{ topic: 'Costs', questions: [COST] }] }

const DOCUMENTS = {
  'pumps.md': '# Pumps\n\nIn winter, the temperature of the ground loop limits their efficiency.\n',
  'costs.md':
    '# Costs\n\nInstallation costs 1,800 euros per kW.\n\nThe yearly running costs are 9,400 euros.\n\nMunicipal grants lower the installation cost by 30 percent.\n',
  'schools.md': '# Schools\n\nOther schools report problems with air in the loop.\n',
  'noise.md': '# Noise\n\nThe plant room is as loud as 52 decibels.\n',
}

/** A site and a search engine. A path under /held/NAME answers only once that name's gate is opened. */
const held = new Map<string, ReturnType<typeof gate> & { asked: number }>()
const site = createServer(async (request, response) => {
  const [, first, name = ''] = request.url!.split(/[/?]/)
  const api = first === 'held' ? held.get(name) : undefined
  if (api) {
    api.asked++
    await api.opened
    response.setHeader('content-type', 'application/json').end('{"opening hours":"nine to five"}')
  } else if (first === 'search') {
    response.statusCode = request.url!.includes('broken') ? 403 : 200
    response.setHeader('content-type', 'application/json').end('{"results":[]}')
  } else if (first === 'noise') response.setHeader('content-type', 'text/plain').end(DOCUMENTS['noise.md'])
  else if (first === 'legacy') response.end(Buffer.from(`{"${name}": "The café opens at nine."}`, 'latin1'))
  else response.writeHead(404).end()
}).listen(0, '127.0.0.1')
await once(site, 'listening')
const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`

const stopServing = await serveQueue(taskQueue, { ...process.env, SEARXNG_URL: origin })
afterAll(async () => {
  await stopServing()
  site.close().closeAllConnections()
  rmSync(root, { recursive: true, force: true })
})

/** Sources and a folder of its own, driven as any Temporal client would. */
function researchSetup(documents: Record<string, string | Buffer> = DOCUMENTS) {
  const id = `research-${randomUUID().slice(0, 8)}`
  const [docs, out] = [join(root, id, 'docs'), join(root, id, 'out')]
  const write = (path: string, text: string | Buffer) => {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text)
  }
  for (const [name, text] of Object.entries(documents)) write(join(docs, name), text)
  const handle = client.workflow.getHandle(id)
  const text = (name: string) => readFileSync(join(out, name), 'utf8')
  const state = (name: string) => JSON.parse(text(`state/${name}.json`))
  const memo = async () => (await handle.describe()).memo ?? {}
  const start = (input: object, workflowId = id) =>
    client.workflow.start('research', { workflowId, taskQueue, args: [{ out, ...input }] })
  const sources = { paths: [docs] }
  const api = { ...gate(), asked: 0 }
  held.set(id, api)
  return {
    id,
    docs,
    out,
    handle,
    text,
    state,
    memo,
    start,
    sources,
    api,
    write,
    heldSources: { ...sources, apis: [`${origin}/held/${id}?q={query}`] },
    run: async (input: object) => (await start({ sources, ...input })).result(),
    continueFolder: async (input: object = {}) => (await start(input)).result(),
    edit: (name: string, change: (value: ReturnType<typeof state>) => object) =>
      write(join(out, `state/${name}.json`), JSON.stringify(change(state(name)))),
    findings: () => JSON.parse(text('output/findings.json')),
    tasks: () => ['overview', 'data', 'research'].flatMap((kind) => state('plan')[`${kind}_tasks`]),
    reviewed: (after?: string) =>
      until(async () => {
        const { planHash, plan } = await memo()
        return planHash && planHash !== after && plan
      }),
    files: () =>
      readdirSync(out, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8')),
  }
}

const failsWith = (running: Promise<unknown>, words: RegExp) =>
  expect(running).rejects.toMatchObject({ cause: { message: expect.stringMatching(words) } })
const itemsOf = (tasks: { scope_item_id: string }[]) =>
  [...new Set(tasks.map((task) => task.scope_item_id))].sort()
const questionsOf = (findings: { question: string }[]) => findings.map(({ question }) => question)

test.concurrent(
  'a brief is researched to the exact files, and a flagged brief put in its place continues it',
  async () => {
    const { id, out, run, state, text, memo, findings, tasks, write, edit } = researchSetup()
    const outcome = await run({ brief: { ...STANDARD, client: 'the board' } })

    expect(outcome).toEqual({ status: 'complete', response: expect.stringContaining('1,800 euros') })
    expect(readdirSync(join(out, 'state')).sort()).toEqual([
      'brief.json',
      'coverage.json',
      'ledger.json',
      'plan.json',
      'session.json',
      'sources',
    ])
    expect(state('brief')).toEqual({ ...STANDARD, client: 'the board' })
    expect(Object.keys(state('plan'))).toEqual([
      'round',
      'brief_id',
      'depth',
      'depth_settings',
      'overview_tasks',
      'data_tasks',
      'research_tasks',
      'total_tasks',
      'created_at',
    ])
    expect(tasks().length).toBeLessThanOrEqual(6)
    expect(itemsOf(tasks())).toEqual(['s1', 's2', 's3'])
    const first = state('session')
    expect(first).toEqual({
      id,
      query: STANDARD.goal,
      phase: 'complete',
      preferences: STANDARD.preferences,
      additional_context: null,
      execution: {
        iteration: 1,
        max_iterations: 2,
        tasks_pending: [],
        tasks_completed: expect.arrayContaining(tasks().map((task) => task.id)),
      },
      coverage: { current: 100, target: 80, by_scope: { s1: 100, s2: 100, s3: 100 } },
      created_at: expect.any(String),
      updated_at: expect.any(String),
    })
    expect(state('coverage')).toMatchObject({ iteration: 1, overall_coverage: 100, decision: 'done' })
    expect(await memo()).toMatchObject({
      status: 'complete',
      workspace: out,
      research: { coverage: 100, extractive: true, report: { html: join(out, 'output/report.html') } },
    })

    const [oldFindings, oldReport] = [findings(), text('output/report.md')]
    write(join(out, 'state/brief.json'), fixture('continuation'))
    edit('session', (session) => ({ ...session, owner: 'estates' }))
    const signalled = await client.workflow.signalWithStart('research', {
      workflowId: id,
      taskQueue,
      args: [{ out, planOnly: true }],
      signal: 'continueResearch',
      signalArgs: ['Is the car park affected?'],
    })
    await signalled.result()
    expect(itemsOf(tasks())).toEqual(['s2', 's4'])
    expect(tasks().filter((task) => !task.id.startsWith('c_'))).toEqual([])
    expect(state('plan').is_continuation_plan).toBe(true)
    expect(state('session')).toMatchObject({
      phase: 'execution',
      additional_context: 'Is the car park affected?',
      execution: { iteration: 1, tasks_completed: first.execution.tasks_completed },
      coverage: { current: 0, by_scope: { s1: 100, s2: 0, s3: 100, s4: 0 } },
    })

    await client.workflow.execute('research', { workflowId: id, taskQueue, args: [{ out }] })
    expect(state('session')).toMatchObject({
      phase: 'complete',
      owner: 'estates',
      coverage: { by_scope: { s2: 100, s4: 100 } },
    })
    expect(text('state/brief.json')).toBe(fixture('continuation'))
    expect(findings()).toEqual(
      expect.arrayContaining(oldFindings.filter((found) => found.scope_item_id !== 's2')),
    )
    expect(text('output/report.md')).toMatch(/ground loop[^]*52 decibels/)
    expect(text('output/report-1.md')).toBe(oldReport)
  },
)

test.concurrent(
  'executive depth researches the top priority only, and a given continuation every flagged item',
  async () => {
    const { run, continueFolder, tasks, state } = researchSetup()
    await run({ brief: STANDARD, depth: 'Executive' })
    expect(tasks()).toMatchObject([{ scope_item_id: 's2' }])

    await continueFolder({ brief: CONTINUATION, depth: 'executive', planOnly: true })
    expect(state('session').execution).toMatchObject({ max_iterations: 1, tasks_pending: ['c_d1', 'c_r1'] })
    expect(itemsOf(tasks())).toEqual(['s2', 's4'])
  },
)

test.concurrent('the scope is revised as often as asked, and edits of brief.json are read', async () => {
  const { start, sources, handle, reviewed, edit, out, findings, state, text } = researchSetup()
  await start({ question: COST, sources })
  const first = await reviewed()
  expect(existsSync(join(out, 'state/plan.json'))).toBe(false)
  await handle.signal('reviewPlan', { decision: 'revise', planHash: first.hash, notes: NOISE })
  const second = await reviewed(first.hash)
  expect(second.text).toContain(NOISE)

  edit('brief', (brief) => ({ ...brief, owner: 'estates' }))
  await handle.signal('reviewPlan', { decision: 'revise', planHash: second.hash, notes: 'drop s1' })
  const third = await reviewed(second.hash)
  const yearly = 'What are the yearly running costs?'
  edit('brief', (brief) => ({ ...brief, scope_items: [...brief.scope_items, { topic: yearly }] }))
  const edited = text('state/brief.json')
  await handle.signal('reviewPlan', { decision: 'approve', planHash: third.hash })
  await handle.result()

  expect(new Set(questionsOf(findings()))).toEqual(new Set([NOISE, yearly]))
  expect(text('state/brief.json')).toBe(edited)
  expect(state('brief').owner).toBe('estates')
})

test.concurrent('an open run holds its folder, and a rejected scope researches nothing', async () => {
  const { id, start, sources, handle, reviewed, out } = researchSetup()
  await start({ question: COST, sources })
  const { hash } = await reviewed()
  await failsWith((await start({}, `${id}-second`)).result(), /is still live in/)

  await handle.signal('reviewPlan', { decision: 'reject', planHash: hash })
  expect(await handle.result()).toMatchObject({ interrupted: { reason: 'rejected' } })
  expect(readdirSync(out)).toEqual(['state'])
})

test.concurrent('planOnly stops at the plan, and the plan is carried out as it was edited', async () => {
  const { run, continueFolder, state, edit, out, handle } = researchSetup()
  await run({ brief: STANDARD, planOnly: true })
  const { phase, execution, coverage } = state('session')
  expect({ phase, coverage }).toEqual({
    phase: 'execution',
    coverage: { current: 0, target: 80, by_scope: {} },
  })
  expect(execution).toMatchObject({ iteration: 1, max_iterations: 2, tasks_completed: [] })
  expect(execution.tasks_pending[0]).toBe('d1')
  expect(existsSync(join(out, 'output'))).toBe(false)

  edit('plan', (plan) => ({ ...plan, overview_tasks: [{ ...plan.overview_tasks[0], depends_on: ['d1'] }] }))
  await continueFolder()
  const events = (await handle.fetchHistory()).events ?? []
  const started = events.findIndex((event) =>
    event.startChildWorkflowExecutionInitiatedEventAttributes?.workflowId?.endsWith('/o1'),
  )
  const awaited = events.findIndex((event) =>
    event.childWorkflowExecutionCompletedEventAttributes?.workflowExecution?.workflowId?.endsWith('/d1'),
  )
  expect(awaited).toBeGreaterThan(0)
  expect(started).toBeGreaterThan(awaited)
  expect(state('session')).toMatchObject({ phase: 'complete', coverage: { current: 100 } })
})

test.concurrent(
  'under a cap eight tasks run at once, by priority; one that fails is a gap, and the rest survive a new history',
  async () => {
    const { id, start, heldSources, api, handle, memo, state, text } = researchSetup()
    const scope_items = Array.from({ length: 9 }, (_, index) => ({
      topic: `Site ${index}`,
      priority: index === 0 ? 'low' : 'medium',
      questions: [COST],
    }))
    const { firstExecutionRunId } = await start({
      brief: { goal: 'Price nine sites', scope_items },
      sources: heldSources,
      historyLimit: 60,
      maxTokens: 1_000_000,
    })
    const running = await until(async () => {
      const tasks = (await memo()).research?.tasks ?? []
      return api.asked > 0 && tasks.some((task) => task.status === 'running') && tasks
    })
    expect(running.filter((task) => task.status === 'running')).toEqual(running.slice(0, 8))
    expect(state('plan').research_tasks.at(-1)).toMatchObject({ id: running.at(-1).id, scope_item_id: 's1' })

    // The memo shows a task as running before Temporal has started its workflow.
    await until(async () => {
      const { events } = await handle.fetchHistory()
      return events?.filter((event) => event.childWorkflowExecutionStartedEventAttributes).length === 8
    })
    await client.workflow.getHandle(`${id}/r1`).terminate('Ended by the operator')
    api.open()
    await handle.result()
    expect(state('session').execution.tasks_completed.sort()).toEqual(
      running
        .slice(1)
        .map((task) => task.id)
        .sort(),
    )
    const events = (await client.workflow.getHandle(id, firstExecutionRunId).fetchHistory()).events ?? []
    expect(events.filter((event) => event.startChildWorkflowExecutionInitiatedEventAttributes)).toHaveLength(
      8,
    )
    expect((await memo()).notices).toContainEqual(expect.stringContaining('Task r1 failed'))
    expect(text('output/report.md')).toMatch(/\br1\b/)
  },
)

test.concurrent(
  'continuations sent during a run wait through continue-as-new, and each gets its pass',
  async () => {
    const { start, heldSources, api, handle, memo, state, findings, docs, write, out } = researchSetup({
      'costs.md': DOCUMENTS['costs.md'],
    })
    const { firstExecutionRunId } = await start({
      brief: ON_COST,
      depth: 'executive',
      sources: heldSources,
      historyLimit: 20,
    })
    await until(() => api.asked)
    write(join(docs, 'noise.md'), DOCUMENTS['noise.md'])
    await handle.signal('continueResearch', NOISE)
    await handle.signal('continueResearch', NOISE)
    await handle.signal('continueResearch', { additionalContext: ' ' })
    await handle.signal('continueResearch', { additionalContext: COST })
    api.open()
    await handle.result()

    expect((await handle.describe()).runId).not.toBe(firstExecutionRunId)
    expect(state('session').execution.tasks_completed).toEqual(['r1', 'c_r1', 'c_r2'])
    expect(findings()).toContainEqual(
      expect.objectContaining({ task_id: 'c_r1', quote: expect.stringContaining('52 decibels') }),
    )
    expect(readdirSync(join(out, 'output'))).toEqual(expect.arrayContaining(['report-1.md', 'report-2.md']))
    const { lastRefusal, notices, verdicts } = await memo()
    expect({ lastRefusal, notices }).toEqual({ lastRefusal: expect.stringContaining('additionalContext') })
    expect(verdicts[1].message).toBe('This context is already queued.')
  },
)

test.concurrent('a continuation that an open run refuses is refused to its sender', async () => {
  const { id, start, heldSources, api, handle } = researchSetup()
  await start({ brief: ON_COST, depth: 'executive', sources: heldSources })
  await until(() => api.asked)
  for (let queued = 0; queued < 10; queued++) await handle.signal('continueResearch', `Context ${queued}`)
  const sender = newHive()
  await expect(sender.get(id).send('One more')).rejects.toThrow('10 continuations are already queued')
  await sender.cancel(id)
})

test.concurrent(
  'a copy of the folder continues with no history or store, and keeps what a deleted source said',
  async () => {
    const { id, run, out, docs, continueFolder, files, edit } = researchSetup()
    await run({ brief: ON_COST })
    rmSync(join(docs, 'costs.md'))
    const copy = join(root, id, 'copy')
    cpSync(out, copy, { recursive: true })
    const hive = new Hive({ env: { ...process.env, WAGGLE_HOME: join(root, id, 'home') } })
    const result = await hive.continueResearch(copy, NOISE)
    expect(result.status).toBe('complete')
    expect(readFileSync(join(copy, 'output/report.md'), 'utf8')).toMatch(/1,800 euros[^]*52 decibels/)

    const before = files()
    await failsWith(continueFolder(), /is finished\. Say what to add/)
    await failsWith(continueFolder({ question: NOISE }), /already holds research \("Price a heat pump"\)/)
    await failsWith(
      continueFolder({ brief: { ...CONTINUATION, scope_items: CONTINUATION.scope_items.slice(3) } }),
      /already holds/,
    )
    expect(files()).toEqual(before)
    edit('ledger', (ledger) => JSON.parse(JSON.stringify(ledger).replaceAll('1,800', '1,100')))
    await failsWith(continueFolder(), /quote of finding r1\.1 is not in its stored source/)
    edit('ledger', (ledger) => ({ ...ledger, format: 2 }))
    await failsWith(continueFolder(), /newer Waggle/)
  },
)

test.concurrent(
  'a later round plans only what is missing, reads a note, and ends below the target with a notice',
  async () => {
    const { start, heldSources, api, handle, memo, state, tasks } = researchSetup()
    const brief = {
      ...ON_COST,
      scope_items: [
        ...ON_COST.scope_items,
        { topic: 'Bees', questions: ['Where do wild bumblebees hibernate?'] },
      ],
    }
    await start({ brief, sources: { ...heldSources, urls: [`${origin}/gone`] } })
    await until(() => api.asked)
    await handle.signal('askUser', 'queens in burrows')
    api.open()
    expect((await handle.result()).status).toBe('complete')

    expect(state('plan').round).toBe(2)
    expect(itemsOf(tasks())).toEqual(['s2'])
    expect(state('ledger').work.flatMap(({ task }) => task.search_queries)).toContain('queens in burrows')
    expect((await memo()).notices).toEqual([
      expect.stringContaining('/gone'),
      expect.stringContaining('a note only adds a search'),
      expect.stringContaining('with a matching passage, 50%, is below the target of 80%'),
    ])
  },
)

test.concurrent('a given page is a source, and `yes` approves the scope', async () => {
  const { run, findings } = researchSetup()
  await run({ question: NOISE, sources: { urls: [`${origin}/noise`] }, yes: true })
  expect(findings()).toMatchObject([{ location: `${origin}/noise` }])
})

test.concurrent(
  'empty searches are a result; failed ones fail the run, which can be tried again',
  async () => {
    const input = (question: string) => ({
      question,
      depth: 'executive',
      sources: { search: 'searxng' },
      yes: true,
    })
    const empty = researchSetup()
    expect((await empty.run(input(COST))).response).toMatch(/^Nothing was found. No passage matches/)
    expect(empty.findings()).toEqual([])

    const failing = researchSetup()
    await failsWith(failing.run(input('Is the pump broken?')), /Every search or task failed/)
    expect(failing.state('session')).toMatchObject({ phase: 'failed', coverage: { current: 0 } })
    await failing.continueFolder({ planOnly: true })
    expect(failing.state('session').execution.tasks_pending).toEqual(['c_r1'])
  },
)

test.concurrent('a refused run leaves the folder as it was', async () => {
  const { run, continueFolder, out, write, files } = researchSetup({ 'blank.md': ' \n' })
  await failsWith(run({ question: COST }), /No source can be used.*blank\.md/)
  await failsWith(run({ brief: { goal: 'Heat', scope_items: [] } }), /scope_items/)
  await failsWith(run({ question: COST, depth: 'bottomless' }), /depth/)
  await failsWith(run({ question: COST, sources: { paths: ['docs'] } }), /relative path/)
  await failsWith(continueFolder(), /holds no research/)
  expect(readdirSync(out)).toEqual([])

  write(join(out, 'output/report.md'), 'Mine')
  await failsWith(run({ question: COST }), /would overwrite/)
  expect(files()).toEqual(['Mine'])
})

test.concurrent('a file, a page and an API whose encodings are guessed are each named once', async () => {
  const { run, memo, docs, findings } = researchSetup({
    'costs.txt': Buffer.from('Installation costs 1,800 \x80 per kW.', 'latin1'),
    'noise.md': DOCUMENTS['noise.md'],
  })
  const [page, api] = [`${origin}/legacy/page`, `${origin}/legacy/api`]
  await run({ brief: ON_COST, sources: { paths: [docs], urls: [page], apis: [api] } })

  expect(findings()).toContainEqual(expect.objectContaining({ quote: expect.stringContaining('1,800 €') }))
  expect((await memo()).notices.filter((notice: string) => notice.includes('encoding'))).toEqual([
    expect.stringContaining(`of ${docs}/costs.txt (windows-1252); ${page} (windows-1252). `),
    expect.stringContaining(`of ${api} (windows-1252). `),
  ])
})
