// The ceiling of `waggle worker --root`, against a bare Temporal client. The model is a scripted double.
import { randomUUID } from 'node:crypto'
import { existsSync, readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { folder } from '../sources/support.js'
import { cli } from '../support/cli.js'
import { ask, call, calls, harness, until } from '../support/harness.js'

const { hive, newHive, scenario, env, client } = await harness()
const root = dirname(scenario([]).workspace.root)
const outside = folder({ 'notes.md': 'Bees dance.', 'mcp.json': '{"mcpServers":{}}' })
const [notes, mcpConfig] = [join(outside, 'notes.md'), join(outside, 'mcp.json')]

async function startWorker(...flags: string[]) {
  const user = await cli([], env)
  const { child } = user.start(['worker', '--task-queue', user.id, '--root', root, ...flags])
  let said = ''
  child.stderr.on('data', (text) => (said += text))
  await until(() => said.includes('Serving') || child.exitCode !== null)
  expect(said).toContain('Serving')
  return user.id
}
const [narrow, wide] = await Promise.all([
  startWorker(),
  startWorker('--root', outside, '--sandbox', 'off', '--allow-network', '--mcp-config', mcpConfig),
])

const start = (taskQueue: string, kind: string, workflowId: string, ...args: object[]) =>
  client.workflow.start(kind, { taskQueue, workflowId, args })
const newId = () => `ceiling-${randomUUID()}`
const write = calls(call('__write__', { path: 'made.txt', content: 'Made.' }))
const beyond = (field: string) => expect.stringMatching(new RegExp(`${field}: .* To allow it, start`))

/** The run once it has ended, parked or asked. */
const stopped = (id: string) =>
  until(async () => {
    const run = await hive.get(id).status()
    return run.status !== 'running' && run
  })

test('a workflow whose input is past the ceiling fails with the fix, before it makes anything', async () => {
  const { workspace, requests } = scenario([])
  const agent = { task: 'Go', workspace: workspace.root }
  const research = { question: 'Do bees dance?', out: join(workspace.root, 'report') }
  const cases: [string, string, object][] = [
    ['workspace', 'agentRun', { ...agent, workspace: outside }],
    ['workspace', 'planAndExecute', { ...agent, workspace: join(outside, 'missing') }],
    ['workspace', 'project', { workspace: outside }],
    ['sandbox', 'agentRun', { ...agent, sandbox: 'off' }],
    ['allowNetwork', 'agentRun', { ...agent, allowNetwork: true }],
    ['allowHosts', 'agentRun', { ...agent, allowHosts: ['bees.test'] }],
    ['mcpConfig', 'agentRun', { ...agent, mcpConfig }],
    ['out', 'research', { ...research, out: join(outside, 'report') }],
    ['sources', 'research', { ...research, sources: { paths: [notes] } }],
  ]
  for (const [field, kind, input] of cases) {
    const { workflowId } = await start(narrow, kind, newId(), input)
    expect(await stopped(workflowId)).toMatchObject({ status: 'failed', error: beyond(field) })
  }
  expect([requests, workspace.list(), readdirSync(outside)]).toEqual([[], [], ['mcp.json', 'notes.md']])

  const refused = newHive({ taskQueue: narrow }).run('Go', { workspace, sandbox: 'off' })
  await expect(refused).rejects.toMatchObject({ code: 'forbidden' })
  const bounded = newHive({ taskQueue: wide, roots: [root] })
  await expect(bounded.start({ kind: 'agentRun', task: 'Go', workspace: outside })).rejects.toMatchObject({
    code: 'forbidden',
  })
})

test('a `resume` signal with more parks the run until that is taken back, unless the worker has as much', async () => {
  for (const queue of [narrow, wide]) {
    const { id, workspace, handle } = scenario([calls(ask('Which?')), write, 'Done.'])
    await start(queue, 'agentRun', id, { task: 'Go', workspace: workspace.root })
    await stopped(id)
    await handle.signal('resume', { sandbox: 'off', allowNetwork: true })
    await handle.signal('askUser', 'This')
    if (queue === narrow) {
      const parked = await until(async () => (await hive.get(id).status()).interrupted)
      expect(parked).toMatchObject({ reason: 'forbidden', message: beyond('sandbox') })
      expect(workspace.list()).toEqual([])
      await handle.signal('resume', { sandbox: 'on', allowNetwork: false })
    }
    expect(await handle.result()).toMatchObject({ status: 'complete' })
    expect(workspace.list()).toHaveLength(1)
  }
})

test('a `resume` signal cannot move a run out of the roots, and the run can still be cancelled', async () => {
  const { id, workspace, handle } = scenario([calls(ask('Which?')), write, 'Done.'])
  await start(narrow, 'agentRun', id, { task: 'Go', workspace: workspace.root })
  await stopped(id)
  await handle.signal('resume', { workspace: outside })
  await handle.signal('askUser', 'This')
  const parked = await until(async () => (await hive.get(id).status()).interrupted)
  expect(parked).toMatchObject({ reason: 'forbidden', message: beyond('workspace') })
  expect(existsSync(join(outside, 'made.txt'))).toBe(false)
  expect(await hive.cancel(id)).toMatchObject({ open: false })
})

test('carried state cannot name a folder outside the roots, or pass one off as a working copy', async () => {
  const copy = { of: root, mounted: false, gitDir: outside, objects: [] }
  for (const [workspace, message] of [
    [{ root: outside, scratch: false }, beyond('workspace')],
    [{ root: outside, scratch: true }, beyond('workspace')],
    [
      { root: scenario([]).workspace.root, scratch: false, copy },
      expect.stringContaining('not a working copy'),
    ],
  ]) {
    const id = newId()
    const link = { uid: randomUUID(), rootId: id, settings: {}, resumes: 0 }
    await start(narrow, 'agentRun', id, { task: 'Go' }, { link, workspace })
    expect((await stopped(id)).interrupted).toMatchObject({ reason: 'forbidden', message })
    await hive.cancel(id)
  }
  expect(readdirSync(outside)).toEqual(['mcp.json', 'notes.md'])
})

test('a run cannot take up the conversation or the data of one outside the roots', async () => {
  const earlier = scenario(['The password is honey.', 'Done.'])
  await start(wide, 'agentRun', earlier.id, { task: earlier.id, workspace: outside })
  await earlier.handle.result()
  const { uid, thread } = await earlier.memo()
  const input = { task: 'Repeat it', workspace: earlier.workspace.root }
  const continues = { uid, thread, tasks: [] }
  for (const more of [{ uid }, { continues }, { forks: { uid, agent: 'main' } }]) {
    const { workflowId } = await start(narrow, 'agentRun', newId(), { ...input, ...more })
    const { error, interrupted, open } = await stopped(workflowId)
    expect(error ?? interrupted?.message).toEqual(beyond('uid'))
    if (open) await hive.cancel(workflowId)
  }
  expect(earlier.requests).toHaveLength(1)

  await (await start(wide, 'agentRun', newId(), { ...input, continues })).result()
  expect(earlier.requests[1].body).toContain('honey')
})
