// Runs on a Temporal server of its own, which ends any workflow whose memo passes 32 kB. The model is scripted.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { choosePorts } from '../../src/temporal/ports.js'
import { inspectServer } from '../../src/temporal/index.js'
import { executionsOf, writeProject } from '../growth/support.js'
import { ask, call, calls, harness, shell, until, writePlan } from '../support/harness.js'
import { realCli, tempFolder } from './support.js'

const { grpc } = await choosePorts(undefined)
const flags = [
  '--headless',
  '--ip=127.0.0.1',
  `--port=${grpc}`,
  '--dynamic-config-value=limit.memoSize.error=32000',
]
const server = spawn(realCli, ['server', 'start-dev', ...flags], { stdio: 'ignore' })
const limited = { TEMPORAL_ADDRESS: `127.0.0.1:${grpc}` }
await until(async () => (await inspectServer({ ...process.env, ...limited })).ok)
const { hive, newHive, scenario, env, client } = await harness({}, limited)
afterAll(async () => {
  server.kill('SIGKILL')
  await once(server, 'exit')
})

const TASKS = Array.from({ length: 30 }, (_, index) => ({
  subject: `Task ${index}`,
  description: `${index}${'漢🐝'.repeat(600)}`,
}))
const createTasks = calls(...TASKS.map((task) => call('TaskCreate', task)))

test.concurrent('the server refuses a larger memo', async () => {
  const options = { workflowId: 'large', taskQueue: 'none', memo: { text: 'x'.repeat(32_000) } }
  await expect(client.workflow.start('none', options)).rejects.toMatchObject({
    cause: { message: expect.stringMatching(/size exceeds limit/i) },
  })
})

test.concurrent('a long plan, 30 tasks and long questions stay whole, across continue-as-new', async () => {
  const plan = `# Plan\n${'計画の一歩。'.repeat(1900)}`
  const questions = ['一', '二', '三', '四'].map((each) => each.repeat(4000))
  const { id, at, memo } = scenario([
    calls(writePlan(plan)),
    'Planned.',
    createTasks,
    calls(ask(...questions)),
    calls(call('TaskUpdate', { taskId: '30', status: 'completed' })),
    'Done.',
  ])
  const reviewed: string[] = []
  const onPlan = ({ text }) => (reviewed.push(text.trim()), { decision: 'approve' as const })
  const waiting = await hive.planAndExecute('Go', { ...at, onPlan, historyLimit: 20 })
  const asked = { questions: questions.map((question) => ({ question })) }
  expect(reviewed).toEqual([plan])
  expect(waiting).toMatchObject({ status: 'needs_input', tasks: TASKS, questions: [asked], notices: [] })
  expect(Object.keys((await memo()).excerpts).sort()).toEqual(['plan', 'questions', 'tasks'])
  const other = newHive()
  await until(
    async () =>
      (await other.list()).runs.find(({ runId }) => runId === id)?.questions?.[0].questions[3].question ===
      questions[3],
  )

  const done = await other.resume(id, { onQuestion: () => 'Yes' })
  expect(done).toMatchObject({ status: 'complete', response: 'Done.', tasks: TASKS })
  expect([done.tasks[29].status, done.plan.text.trim()]).toEqual(['completed', plan])
  expect((await executionsOf(client, id)).length).toBeGreaterThan(2)
  const events = []
  for await (const event of other.get(id).events()) events.push(event)
  expect(events.filter(({ type }) => type === 'question')).toMatchObject([{ question: asked }])
})

test.concurrent('100 full tasks stay whole, in the run and in its follow-up', async () => {
  const tasks = Array.from({ length: 100 }, (_, index) => ({
    subject: `Task ${index}`,
    description: '漢'.repeat(2000),
  }))
  const { id, workspace } = scenario([
    calls(...tasks.map((task) => call('TaskCreate', task))),
    'Listed.',
    'Still there.',
  ])
  expect(await hive.run('Go', { id, workspace })).toMatchObject({ response: 'Listed.', tasks })
  expect(await hive.run('More', { workspace, conversationId: id })).toMatchObject({
    response: 'Still there.',
    tasks,
  })
})

test.concurrent("a session's tasks do not end its workflow", async () => {
  const { at, workspace } = scenario([createTasks, calls(shell('touch one')), 'Done.'])
  writeProject(workspace, ['one'], at.id)
  expect(await hive.runProject(at)).toMatchObject({
    status: 'complete',
    project: { counts: { completed: 1 } },
  })
})

test.concurrent('a memo that shrinks is whole on the server again', async () => {
  const { id, at, memo } = scenario([calls(ask(...Array(4).fill('漢'.repeat(4000)))), 'Done.'])
  await hive.run('Go', at)
  expect(await memo()).toHaveProperty('excerpts.questions')
  await hive.resume(id, { onQuestion: () => 'Yes' })
  expect(await memo()).not.toHaveProperty('excerpts')
})

test.concurrent('a client without the store gets the excerpts, and is told so', async () => {
  const { id, at } = scenario([createTasks, 'Done.'])
  await hive.run('Go', at)
  const elsewhere = newHive({ env: { ...env, WAGGLE_STORE: join(await tempFolder(), 'store') } })
  expect(await elsewhere.get(id).status()).toMatchObject({
    status: 'complete',
    tasks: TASKS.map(({ subject }) => ({ subject, description: expect.stringContaining('left out') })),
    notices: [expect.stringMatching(/only in part.*tasks/)],
  })
})

test.concurrent('a start whose own memo is too large is refused', async () => {
  const { at } = scenario([])
  const model = `openai-compatible:${'m'.repeat(40_000)}`
  await expect(hive.run('Go', { ...at, model })).rejects.toThrow(/model are too long/)
})
