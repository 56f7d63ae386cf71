// Today's code against what each release recorded. The models are scripted test doubles.
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker'
import { rewindRecords } from '../../src/adapters/checkpoints/run-records.js'
import { builtFile } from '../../src/adapters/fs/paths.js'
import { runData } from '../../src/adapters/store/run-data.js'
import { openStore } from '../../src/adapters/store/store.js'
import { readSteps } from '../../src/client/runs/steps.js'
import { dataConverterFor } from '../../src/temporal/payloads.js'
import { wholePlan } from '../../src/client/runs/result.js'
import { RUN_KINDS } from '../../src/domain/run/input.js'
import { memoSchema } from '../../src/domain/run/memo.js'
import { calls, harness, shell, Workspace } from '../support/harness.js'
import { json, site } from '../sources/support.js'
import { scriptedResearcher, verdictsFor } from '../support/research-model.js'
import { scriptedModel } from '../support/scripted-model/index.js'
import { pathsOf } from './paths.js'
import { loadRelease, moved, NOWHERE, releases, writeFiles } from './recording.js'
import { EGGS, HOW_MANY, WEEKS } from './setup.js'

Runtime.install({
  logger: new DefaultLogger('ERROR', () => undefined),
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  shutdownSignals: [],
})

const code = readFileSync(builtFile('workflow-bundle.js'), 'utf8')
const { newHive, scenario, env: withModel } = await harness()

const empty = await site({ '/search': json({ results: [] }) })

describe.each(releases())('the recording %s', (name) => {
  const recorded = loadRelease(name)
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-replay-')))
  afterAll(() => rmSync(root, { recursive: true, force: true }))
  const { runs, histories, files } = moved(recorded, NOWHERE, root)
  writeFiles(root, files)
  const home = { WAGGLE_HOME: join(root, 'home') }
  const store = openStore(home)
  const read = (path: string) => readFileSync(join(root, path), 'utf8')

  async function faultsInReplay(workflows: string, chosen = histories) {
    const options = {
      workflowBundle: { code: workflows },
      dataConverter: dataConverterFor(store),
      // It becomes the queue's name, from which a run tells whether it is on a shared queue.
      replayName: 'waggle-own-replay',
    }
    const given = chosen.map(({ workflowId, events }) => ({ workflowId, history: { events } }))
    const results = []
    for await (const result of Worker.runReplayHistories(options, given)) results.push(result)
    expect(results).toHaveLength(chosen.length)
    return results.flatMap(({ workflowId, error }) => (error ? `${workflowId}: ${error.message}` : []))
  }

  test('replays, for each workflow, open and finished, with children and stored payloads', async () => {
    for (const kind of RUN_KINDS) {
      const statuses = runs.filter((run) => run.kind === kind).map(({ status }) => status)
      expect(statuses).toEqual(expect.arrayContaining(['needs_input', 'complete']))
    }
    expect(JSON.stringify(histories)).toContain('externalPayloads')
    expect(await faultsInReplay(code)).toEqual([])
  })

  const activitiesOf = (id: string) =>
    histories
      .filter(({ workflowId }) => workflowId.split('/')[0] === id)
      .flatMap(({ events }) => events)
      .flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? [])

  test.each(Object.entries(pathsOf(name)))('holds %s, with %s', (id, names) => {
    expect(activitiesOf(id)).toEqual(expect.arrayContaining(names.split(' ')))
  })

  test.each([
    ['project-blocked', 'phase-1/hello/repair-2'],
    ['project-conflict', 'phase-1/hello/repair-1'],
  ])('holds the repair of %s', (id, path) => {
    expect(histories.map(({ workflowId }) => workflowId)).toContain(`${id}/${path}`)
  })

  test('does not replay under a workflow that takes another step after the approval', async () => {
    const changed = code.replace('.captureApprovedPlan(', '.capturePlan(')
    const approved = histories.filter(({ workflowId }) => workflowId === 'plan-finished')
    expect(await faultsInReplay(changed, approved)).toEqual([
      expect.stringMatching(/Nondeterminism.*captureApprovedPlan/),
    ])
  })

  test('names no folder of the machine that made it', () => {
    const decoded = (key, value) =>
      ['data', 'base64'].includes(key) ? Buffer.from(value, 'base64').toString() : value
    expect(JSON.stringify(recorded, decoded) + JSON.stringify(recorded)).not.toMatch(
      /waggle-record-|"identity":"\d+@/,
    )
  })

  test.each(runs)('opens the memo and the stored steps of $id whole', async (run) => {
    const view = memoSchema.parse(run.memo)
    const steps = await readSteps(store, view)
    const made = steps.flatMap((step) => step.calls).map(({ summary, output }) => ({ summary, output }))
    expect(view).toMatchObject(run.memo)
    expect(made).toEqual(run.calls)
    // A summary is a model call, but no step. An outside agent's step is no call of Waggle's.
    const summaries = activitiesOf(run.id).filter((activity) => activity === 'compact')
    expect(steps.filter(({ usage }) => !usage.reported)).toHaveLength(run.modelCalls - summaries.length)
    expect(await wholePlan(store, { ...view, plan: view.plan && { ...view.plan, text: '' } })).toEqual(
      run.plan,
    )
    for (const { agent } of steps.filter((step) => step.calls.length > 0))
      await runData(store, view.uid).spec(agent).require()
    if (run.id === 'plan-finished') expect(await rewindRecords(store, view.uid).checkpoints()).toHaveLength(1)
  })

  test.concurrent('a conversation goes on from its stored transcript', async () => {
    const { id, requests } = scenario(['It was Salut.'])
    const workspace = new Workspace({ root: join(root, 'agent-finished') })
    const hive = newHive({ env: { ...withModel, ...home } })
    const result = await hive.run(`What did you write? ${id}`, { id, workspace, conversationId: 'greetings' })
    expect(result.status).toBe('complete')
    expect(requests[0].body).toMatch(/echo Salut > greeting.*Wrote Salut/)
  })

  test.concurrent('a project is finished from its plan and the unmerged work of a session', async () => {
    const { id, requests } = scenario(({ system, turn }) =>
      system.includes('session: phase-1/wave') && turn === 0 ? calls(shell('touch wave')) : 'Done.',
    )
    const workspace = new Workspace({ root: join(root, 'project-midway') })
    const hive = newHive({ env: { ...withModel, ...home }, systemPrompt: id })
    expect(await hive.runProject({ id, workspace })).toMatchObject({
      status: 'complete',
      project: { counts: { completed: 3 } },
    })
    expect(read('project-midway/bye')).toBe('recorded\n')
    expect(requests).toHaveLength(3)
  })

  test.concurrent('a blocked session is recovered, and keeps its unmerged work', async () => {
    const { id } = scenario([
      JSON.stringify({ diagnosis: 'The file is missing.', action: 'retry' }),
      calls(shell('touch hello')),
      'Done.',
    ])
    const workspace = new Workspace({ root: join(root, 'project-blocked') })
    // A diagnosis has no system prompt of ours, so the brief names the scenario.
    const [brief] = Object.keys(files).filter((path) =>
      /^project-blocked\/\.ctx\/sessions\/.*hello.*\.md$/.test(path),
    )
    writeFiles(root, { [brief]: read(brief).replace('Write hello', `Write hello ${id}`) })
    const hive = newHive({ env: { ...withModel, ...home } })
    const result = await hive.recoverProject({ id, workspace, onPlan: () => ({ decision: 'approve' }) })
    expect(result).toMatchObject({ status: 'complete', project: { counts: { completed: 1 } } })
    expect(workspace.list()).toEqual(expect.arrayContaining(['draft', 'hello']))
  })

  // The judge below refuses WEEKS, but is asked only about what has no verdict. The first release had no judge.
  const standing = name === '0.1.0' ? [EGGS] : [EGGS, WEEKS]

  test.concurrent.each([
    ['model-finished', 'And what else?', 3, standing],
    ['model-over-budget', undefined, 1, [EGGS]],
  ])(
    'the research %s goes on with a model, and all that it had found has a verdict',
    async (name, context, questions, quotes) => {
      const model = await scriptedModel(
        scriptedResearcher(
          { [HOW_MANY]: 'eggs' },
          {
            change: () =>
              JSON.stringify({
                changes: [{ scope_item_id: 'new', topic: 'Else', type: 'research', questions: [context] }],
              }),
            judge: (request) =>
              verdictsFor(request, (claim) => claim.includes('six weeks') && { supported: false }),
            labels: () => '{}',
          },
        ),
      )
      // The recording's web is gone.
      const notes = `${name}-notes/eggs.md`
      writeFiles(root, { [notes]: EGGS })
      const env = { ...process.env, ...model.env, ...home, SEARXNG_URL: empty.origin }
      const options = { id: scenario([]).id, sources: [join(root, notes)], yes: true }
      const result = await newHive({ env })
        .continueResearch(join(root, name), context, options)
        .finally(model.close)
      expect(result).toMatchObject({ status: 'complete', research: { answered: quotes.length, questions } })
      const findings = JSON.parse(read(`${name}/output/findings.json`))
      expect(findings.map(({ quote, verdict }) => [quote, verdict])).toEqual(
        quotes.map((quote) => [quote, 'supported']),
      )
    },
  )

  test.concurrent('research is finished from its folder, and keeps what it had found', async () => {
    const { id } = scenario([])
    const hive = newHive({ env: { ...process.env, ...home } })
    const done = () =>
      JSON.parse(read('research-midway/state/ledger.json')).work.filter(
        ({ status }) => status === 'completed',
      )
    const [before, ...others] = done()
    expect([before.findings.length, others.length]).toEqual([1, 0])
    expect(await hive.continueResearch(join(root, 'research-midway'), undefined, { id })).toMatchObject({
      status: 'complete',
      research: { coverage: 100 },
    })
    expect(done()).toEqual([before, expect.anything()])
    expect(read('research-midway/output/report.md')).toMatch(/six weeks/)
  })
})
