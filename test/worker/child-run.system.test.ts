// Runs that a user's own workflow starts, on a namespace without Waggle's search attributes. The model is scripted.
import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { Client } from '@temporalio/client'
import { cli } from '../support/cli.js'
import { ask, call, calls, delegate, harness, nodeImport, serveQueue, until } from '../support/harness.js'

const { scenario, env: sharedEnv, client: sharedClient } = await harness()
const namespace = `team-${randomUUID()}`
await sharedClient.workflowService.registerNamespace({
  namespace,
  workflowExecutionRetentionPeriod: { seconds: 86_400 as never },
})
// With Temporal's default data converter.
const client = new Client({ connection: sharedClient.connection, namespace })
await until(() => client.workflow.count().catch(() => false))

const home = scenario([]).workspace.root
const notified = join(home, 'notified')
const env = { ...sharedEnv, TEMPORAL_NAMESPACE: namespace, WAGGLE_HOME: join(home, 'home') }
const stopWaggle = await serveQueue('waggle', {
  ...env,
  WAGGLE_NOTIFY: `echo "$WAGGLE_RUN_ID $WAGGLE_RUN_EVENT" >> ${notified}`,
})
const { json, waggle } = await cli([], env)

const sdk = pathToFileURL(createRequire(import.meta.url).resolve('@temporalio/worker')).href
const { NativeConnection, Worker } = await nodeImport(sdk)
const connection = await NativeConnection.connect({ address: env.TEMPORAL_ADDRESS })
const workflowsPath = fileURLToPath(new URL('parent-workflow.js', import.meta.url))
const worker = await Worker.create({ connection, namespace, taskQueue: 'team', workflowsPath })
const working = worker.run()
afterAll(async () => {
  worker.shutdown()
  await Promise.all([working.then(() => connection.close()), stopWaggle()])
})

const startParent = (type: string, workflowId: string, input: unknown, taskQueue = 'waggle') =>
  client.workflow.start('parent', {
    taskQueue: 'team',
    workflowId: `${workflowId}-parent`,
    args: [type, { workflowId, taskQueue, args: [input] }],
  })

const listed = async (id: string) => (await json('list')).runs.filter(({ runId }) => runId.startsWith(id))
const notificationsOf = (id: string) =>
  (existsSync(notified) ? readFileSync(notified, 'utf8') : '')
    .split('\n')
    .filter((line) => line.startsWith(id))
const count = async (query: string) => (await client.workflow.count(query)).count

test.concurrent('a child run is listed, shown, answered, notified of and pruned as itself', async () => {
  const { id, workspace } = scenario([
    calls(delegate('explore', 'Look')),
    'Seen.',
    calls(ask('Sure?')),
    'Done.',
  ])
  const parent = await startParent('agentRun', id, { task: 'Go', workspace: workspace.root, parent: 'mine' })
  await until(() => notificationsOf(id).length > 0)
  expect(await listed(id)).toMatchObject([{ runId: id, status: 'needs_input' }])
  expect(await json('show', id)).toMatchObject({ runId: id, questions: [{ id: 'q1' }] })
  expect((await waggle('show', `${id}/main/explore-1`)).stderr).toContain(`is a part of the run ${id}.`)

  expect(await waggle('answer', id, 'Quite')).toMatchObject({ code: 0 })
  expect(await parent.result()).toEqual({ status: 'complete', response: 'Done.' })
  await until(() => notificationsOf(id).length > 1)
  expect(notificationsOf(id)).toEqual([`${id} question`, `${id} ended`])
  const family = `RootWorkflowId = '${parent.workflowId}'`
  await until(async () => (await count(`${family} AND ExecutionStatus = 'Completed'`)) === 3)
  expect(await listed(id)).toMatchObject([{ runId: id, status: 'complete' }])

  expect((await json('prune', id)).removed).toMatchObject([{ runId: id, workflows: 2 }])
  await until(async () => (await count(family)) === 1)
  expect((await parent.describe()).status.name).toBe('COMPLETED')
})

test.concurrent('its parent can answer it, and gets a result larger than any stored payload', async () => {
  const output = { text: 'x'.repeat(600_000) }
  const { id, workspace } = scenario([calls(ask('Sure?')), calls(call('__output__', output))])
  const parent = await startParent('agentRun', id, {
    task: 'Go',
    workspace: workspace.root,
    output: { type: 'object' },
    maxContextTokens: 5_000_000,
  })
  await until(() => notificationsOf(id).length > 0)
  await parent.signal('askUser', 'Quite')
  expect((await parent.result()).output?.text.length).toBe(output.text.length)
})

test.concurrent('research runs as a child too', async () => {
  const { id, workspace } = scenario(() => ({ status: 401 }))
  workspace.write('ferry.md', 'The ferry crossing takes 35 minutes.\n')
  const parent = await startParent('research', id, {
    question: 'How long is the crossing?',
    sources: { paths: [join(workspace.root, 'ferry.md')] },
    out: join(workspace.root, 'out'),
  })
  await until(() => notificationsOf(id).length > 0)
  expect(await listed(id)).toMatchObject([{ runId: id, kind: 'research' }])
  expect(await json('cancel', id)).toMatchObject({ interrupted: { reason: 'cancelled' } })
  await expect(parent.result()).rejects.toMatchObject({ cause: { cause: { name: 'CancelledFailure' } } })
})

test.concurrent(
  'one that no worker has taken yet is listed, even with an id like that of a sub-agent',
  async () => {
    const { id } = scenario([])
    const runId = `${id}/agent`
    const parent = await startParent('agentRun', runId, { task: 'Go' }, 'nobody')
    await until(() => count(`WorkflowId = '${runId}'`))
    expect(await listed(id)).toMatchObject([{ runId, interrupted: { reason: 'paused' } }])
    await parent.terminate()
  },
)

test.concurrent('one with bad input fails its parent with the cause, and is listed as failed', async () => {
  const { id } = scenario([])
  const parent = await startParent('agentRun', id, 'Go')
  await expect(parent.result()).rejects.toMatchObject({
    cause: { cause: { message: expect.stringContaining('Invalid input') } },
  })
  await until(() => count(`WorkflowId = '${id}' AND ExecutionStatus = 'Failed'`))
  expect(await listed(id)).toMatchObject([{ status: 'failed' }])
})
