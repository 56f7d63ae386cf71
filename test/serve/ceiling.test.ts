// The ceiling over HTTP, against two real `waggle serve` processes. The models are scripted doubles.
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { folder, site } from '../sources/support.js'
import { ask, cli, until } from '../support/cli.js'
import { harness } from '../support/harness.js'
import type { Seen } from '../support/scripted-model/index.js'
import { inOwnHome, serving, startServe } from '../support/serve.js'

const write = { calls: [{ name: '__write__', input: { path: 'made.txt', content: 'Made.' } }] }
function script({ messages, turn }: Seen) {
  if (turn > 0) return 'Done.'
  if (messages[0].text.includes('Ask me')) return ask({ question: 'Which?' })
  return messages[0].text.includes('Write it') ? write : 'Done.'
}

const outside = folder({ 'notes.md': 'Bees dance.', 'mcp.json': '{"mcpServers":{}}', 'work/a.txt': '' })
const [notes, mcpConfig, work] = ['notes.md', 'mcp.json', 'work'].map((name) => join(outside, name))
const web = await site({ '*': 'Bees dance.' })
const host = `127.0.0.1:${web.port}`

const { server, root, model, ...user } = await serving(script, [], { ANTHROPIC_API_KEY: 'made-up-key' })
const { client } = await harness()
const inside = (name: string) => (mkdirSync(join(root, name)), join(root, name))
const agent = (more: object) => ({ kind: 'agentRun', task: 'Say so', ...more })
const research = (more: object) => ({ kind: 'research', question: 'Do bees dance?', ...more })

const forbidden = (field: string) => ({
  status: 403,
  body: {
    code: 'forbidden',
    field,
    error: expect.stringMatching(new RegExp(`${field}: .* To allow it, start`)),
  },
})

const SETTINGS = [{ sandbox: 'off' }, { allowNetwork: true }, { allowHosts: [host] }, { mcpConfig }]

test('a start past the ceiling gets 403 that names the field, and starts, makes and reads nothing', async () => {
  symlinkSync(outside, join(root, 'link'))
  symlinkSync(join(outside, 'unmade'), join(root, 'dangling'))
  const folders = [work, join(outside, 'missing'), `${root}/..`, 'link/work', `${root}/link/..`, 'dangling']
  const kinds = [agent({}), agent({ kind: 'planAndExecute' }), { kind: 'project' }, research({})]
  const cases: [string, object][] = [
    ...kinds.flatMap((input) => [
      ...folders.map((workspace): [string, object] => ['workspace', { ...input, workspace }]),
      ...SETTINGS.map((more): [string, object] => [Object.keys(more)[0], { ...input, ...more }]),
    ]),
    ['grantedHosts', agent({ grantedHosts: ['bees.test'] })],
    ['images', agent({ images: [notes] })],
    // WAGGLE_BASE_URL would get the other provider's key.
    ['subAgentModel', agent({ subAgentModel: 'anthropic:claude-sonnet-4-5' })],
    ['out', research({ out: join(outside, 'report') })],
    ['brief', { kind: 'research', brief: notes }],
    ['search', research({ search: 'brave' })],
    ...[notes, 'link/notes.md', web.origin, `api:${web.origin}/a`, 'env:DATABASE_URL'].map(
      (source): [string, object] => ['sources', research({ sources: [source] })],
    ),
  ]
  for (const [field, input] of cases)
    expect({ input, ...(await server.post('/runs', input)) }).toMatchObject(forbidden(field))
  for (const workspace of folders)
    expect(await server.get(`/runs?workspace=${workspace}`)).toMatchObject(forbidden('workspace'))

  expect((await server.get(`/runs?workspace=${root}`)).body.runs).toEqual([])
  expect([model.requests, web.requests]).toEqual([[], []])
  expect(readdirSync(outside).sort()).toEqual(['mcp.json', 'notes.md', 'work'])
  expect((await server.post('/runs', agent({ workspace: 'missing' }))).status).toBe(400)
})

test('the same inputs work where the process was given them, and research defaults to the first root', async () => {
  const first = folder()
  const { server: wide } = await serving(script, [
    ...['--root', first, '--root', work, '--sandbox', 'off', '--allow-network', '--allow-host', host],
    ...['--mcp-config', mcpConfig, '--allow-source', notes],
  ])
  // The file was read at the start, so a program that is added to it later does not run.
  const late = { command: 'touch', args: [join(work, 'late')] }
  writeFileSync(mcpConfig, JSON.stringify({ mcpServers: { late } }))
  const id = await wide.startRun(
    agent({ task: 'Write it', workspace: work, ...Object.assign({}, ...SETTINGS) }),
  )
  await wide.runWhen(id, 'complete')
  expect(['made.txt', 'late'].map((name) => existsSync(join(work, name)))).toEqual([true, false])

  const started = await wide.post('/runs', research({ sources: [notes, web.origin], maxTokens: 1 }))
  expect(started).toMatchObject({ status: 201, body: { workspace: expect.stringContaining(first) } })
  await wide.post(`/runs/${started.body.runId}/cancel`)
})

test('a resume, a follow-up and a fork cannot ask for more, and change nothing when they do', async () => {
  const open = await server.startRun(agent({ task: 'Ask me', workspace: inside('open') }))
  const done = await server.startRun(agent({ task: 'Write it', workspace: inside('done') }))
  await Promise.all([server.runWhen(open, 'needs_input'), server.runWhen(done, 'complete')])
  for (const more of SETTINGS) {
    const refused = forbidden(Object.keys(more)[0])
    expect(await server.post(`/runs/${open}/resume`, more)).toMatchObject(refused)
    for (const id of [open, done])
      expect(await server.post(`/runs/${id}/send`, { text: 'More', ...more })).toMatchObject(refused)
    const fork = { to: 0, instruction: 'Again', ...more }
    expect(await server.post(`/runs/${done}/rewind`, fork)).toMatchObject(refused)
  }
  expect(user.has('done/made.txt')).toBe(true)
  expect((await server.get(`/runs/${open}`)).body.status).toBe('needs_input')

  const next = await server.post(`/runs/${done}/send`, { text: 'More' })
  await server.runWhen(next.body.runId, 'complete')
  const forked = await server.post(`/runs/${done}/rewind`, { to: 0, instruction: 'Again' })
  await server.runWhen(forked.body.fork.runId, 'complete')
  await server.post(`/runs/${open}/answer`, { answer: 'This' })
  await server.runWhen(open, 'complete')
})

test('a signal that asks for more parks a run of `serve`, and a resume over HTTP mends it', async () => {
  const id = await server.startRun(agent({ task: 'Ask me', workspace: inside('signalled'), check: 'true' }))
  await server.runWhen(id, 'needs_input')
  const handle = client.workflow.getHandle(id)
  await handle.signal('resume', { allowNetwork: true })
  await handle.signal('askUser', 'This')
  expect((await server.runWhen(id, 'interrupted')).interrupted.reason).toBe('forbidden')
  expect(await server.post(`/runs/${id}/resume`, {})).toMatchObject(forbidden('allowNetwork'))
  await server.post(`/runs/${id}/resume`, { allowNetwork: false })
  expect(await server.runWhen(id, 'complete')).toMatchObject({ verified: true })
})

test('a config file that is edited to ask for more gets 403 too', async () => {
  const edited = await serving(script)
  writeFileSync(join(edited.env.WAGGLE_HOME, 'config.json'), '{ "allowNetwork": true }')
  expect(await edited.server.post('/runs', agent({}))).toMatchObject(forbidden('allowNetwork'))
})

test('a run whose input is in another store does not fail the list', async () => {
  const workflowId = `${user.id}-large`
  const args = [{ task: '🐝'.repeat(60_000) }]
  const handle = await client.workflow.start('agentRun', { workflowId, taskQueue: workflowId, args })
  await until(
    'Temporal to list it',
    async () => (await client.workflow.count(`WorkflowId = '${workflowId}'`)).count,
  )
  const { status } = await server.get('/runs?open=true&limit=1000')
  await handle.terminate()
  expect(status).toBe(200)
})

test('a run outside the roots is not listed, and cannot be read or steered', async () => {
  const other = await inOwnHome(script)
  const { runId } = await other.json('execute', 'Ask me')
  const posts = {
    ...{ answer: { answer: 'This' }, review: { decision: 'reject', planHash: 'a' }, send: { text: 'More' } },
    ...{ pause: {}, resume: {}, cancel: {}, rewind: { to: 0 }, 'undo-rewind': {} },
  }
  const replies = [await server.post('/runs', agent({ id: runId }))]
  for (const part of ['', '/steps', '/diff', '/events'])
    replies.push(await server.get(`/runs/${runId}${part}`))
  for (const [action, body] of Object.entries(posts))
    replies.push(await server.post(`/runs/${runId}/${action}`, body))
  expect(replies).toMatchObject(replies.map(() => forbidden('workspace')))
  expect(JSON.stringify(replies)).not.toContain(other.root)

  const listed = async ({ get }: typeof server) =>
    (await get('/runs?waiting=true&limit=1000')).body.runs.map((run) => run.runId)
  expect(await listed(server)).not.toContain(runId)
  const own = await startServe(other)
  expect(await listed(own)).toContain(runId)
  await own.post(`/runs/${runId}/answer`, { answer: 'This' })
  await own.runWhen(runId, 'complete')
})

test('a run under the roots that has more, or another address for the keys, is read but not served', async () => {
  const other = await cli(script)
  const start = (name: string, ...flags: string[]) => [
    'execute',
    'Ask me',
    '--workspace',
    inside(name),
    ...flags,
  ]
  const unsandboxed = await user.json(...start('unsandboxed', '--sandbox', 'off'))
  const elsewhere = await other.json(...start('elsewhere'))

  const at = `/runs/${unsandboxed.runId}`
  expect((await server.get(at)).body.status).toBe('needs_input')
  expect(await server.post(`${at}/answer`, { answer: 'This' })).toMatchObject(forbidden('sandbox'))
  expect(await server.post(`${at}/resume`, {})).toMatchObject(forbidden('sandbox'))
  expect((await server.post(`${at}/resume`, { sandbox: 'on' })).status).toBe(200)
  await server.post(`${at}/answer`, { answer: 'This' })
  await server.runWhen(unsandboxed.runId, 'complete')

  expect(await server.post(`/runs/${elsewhere.runId}/resume`, {})).toMatchObject(forbidden('endpoint'))
  expect((await server.post(`/runs/${elsewhere.runId}/cancel`)).body.open).toBe(false)
  expect(other.model.requests).toHaveLength(1)
})
