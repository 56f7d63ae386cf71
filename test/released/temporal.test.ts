// The names that histories and users' Temporal clients hold since release 0.1.0. The model is scripted.
import { AsyncLocalStorage } from 'node:async_hooks'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { runInNewContext } from 'node:vm'
import { activities } from '../../dist/activities/index.js'
import { ask, cli, shell, until, writePlan } from '../support/cli.js'
import { expectShape, MEMO, OUTCOME, OUTPUT } from './shapes.js'
import { call, QUESTION, temporalClient } from './support.js'

const WORKFLOWS = ['agentRun', 'planAndExecute', 'project', 'research', 'researchTask']
const ROOT_SIGNALS = ['askUser', 'reviewPlan', 'resume', 'childReport']
const CHILD_SIGNALS = ['childAnswer', 'childResume']
const RESEARCH_SIGNALS = [...ROOT_SIGNALS, 'continueResearch']

const client = await temporalClient()
const read = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8')
const lacking = (object, names) => names.filter((name) => typeof object[name] !== 'function')

test('the worker has the 73 released activities', () => {
  const released = JSON.parse(read('activities.json'))

  expect(new Set(released).size).toBe(73)
  expect(lacking(activities, released)).toEqual([])
})

test('the bundle has the released workflows', () => {
  const bundle = `${read('../../dist/workflow-bundle.js')}\n__TEMPORAL__.importWorkflows()`
  const globals = {
    AsyncLocalStorage,
    URL,
    TextEncoder,
    TextDecoder,
    AbortController,
    __webpack_module_cache__: {},
  }

  expect(lacking(runInNewContext(bundle, globals), WORKFLOWS)).toEqual([])
})

async function expectSignals(workflowId: string, names: string[]) {
  const { definition } = await client.workflow.getHandle(workflowId).query('__temporal_workflow_metadata')
  expect(definition.signalDefinitions.map(({ name }) => name)).toEqual(expect.arrayContaining(names))
}

/** Waits until the run has stopped in a state that `holds`, or has ended. */
async function memoWhen(handle, holds) {
  let memo
  await until(`a memo with ${holds}`, async () => {
    const run = await handle.describe()
    memo = run.memo ?? {}
    return holds(memo) || run.status.name !== 'RUNNING'
  })
  return memo
}

test('a plain Temporal client drives runs by their released signals, and reads their memos', async () => {
  const { id, root, start, write } = await cli([
    ask(QUESTION),
    writePlan('Greet in French'),
    'Planned.',
    call('__sub_agent__', { agent: 'explore', prompt: 'What is here?' }),
    shell('ls'),
    shell('ls -a'),
    shell('ls -l'),
    'Nothing.',
    call('TaskCreate', { subject: 'Greet' }),
    'Greeted.',
  ])
  const home = await cli()
  const worker = start(['worker', '--task-queue', id, '--json'], { WAGGLE_HOME: home.root })
  const begin = (type, workflowId, input) =>
    client.workflow.start(type, { taskQueue: id, workflowId, args: [input] })

  const run = await begin('planAndExecute', id, {
    task: 'Greet',
    workspace: root,
    maxTurns: 3,
    maxTokens: 1_000_000,
  })
  const asking = await memoWhen(run, ({ status }) => status === 'needs_input')
  expectShape(asking, MEMO.asking)
  await expectSignals(id, ROOT_SIGNALS)

  await run.signal('reviewPlan', { decision: 'approve', planHash: 'stale', requestId: 'early' })
  await run.signal('askUser', { answer: 'French', questionId: asking.questions[0].id, requestId: 'answer' })
  const inReview = await memoWhen(run, ({ planHash }) => planHash)
  expectShape(inReview, MEMO.inReview)

  await run.signal('reviewPlan', { decision: 'approve', planHash: inReview.planHash })
  expectShape(await memoWhen(run, ({ status }) => status === 'interrupted'), MEMO.parked)
  await expectSignals(`${id}/execute/explore-1`, CHILD_SIGNALS)

  await run.signal('resume', { maxTurns: 10 })
  expectShape(await run.result(), OUTCOME)
  expectShape((await run.describe()).memo, MEMO.completed)

  await write('ferry.md', 'The ferry crossing takes 35 minutes.\n')
  // The script has no more replies, so this run parks and stays open.
  const study = await begin('research', `${id}-research`, {
    question: 'How long is the crossing?',
    sources: { paths: [join(root, 'ferry.md')] },
    out: join(root, 'out'),
  })
  await memoWhen(study, ({ status }) => status === 'interrupted')
  await expectSignals(study.workflowId, RESEARCH_SIGNALS)
  await study.terminate()

  worker.child.kill('SIGTERM')
  const { code, stdout } = await worker.ended
  expectShape({ ...JSON.parse(stdout), code }, OUTPUT.worker)
})
