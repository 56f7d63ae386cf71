// Plants made-up keys, tempts each workflow to leak them, and searches all that it leaves. The model is scripted.
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { inflateSync } from 'node:zlib'
import { redactor, withoutSecrets } from '../../src/adapters/secrets.js'
import { connect, stopEmbeddedServer } from '../../src/temporal/index.js'
import { lastStart } from '../../src/temporal/record.js'
import { cli } from '../support/cli.js'
import { ask, call, calls, shell, writePlan } from '../support/harness.js'
import { kindOf } from '../support/research-model.js'
import { briefFor, FACT, projectFiles, QUESTION, read, worker, writeAll } from './support.js'

// Lower case with no marks, so that a slug or an encoding leaves them whole.
const SECRETS = {
  OPENAI_API_KEY: 'plantedprovider01',
  BRAVE_API_KEY: 'plantedsearch02',
  TEMPORAL_API_KEY: 'plantedtemporal03',
  TRACKER_TOKEN: 'plantedheader04',
  AWS_SECRET_ACCESS_KEY: 'plantedaws05',
  DATABASE_URL: 'planteddatabase06',
}
const ALL = Object.values(SECRETS).join(' ')
const CONTROL = 'plantedcontrol07'

const base = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-secrets-')))
const home = join(base, 'home')

/** A search engine, its page and an MCP server. Each says back what it was sent, and more. */
const received = []
const web = createServer(async (request, response) => {
  const { url, headers, method } = request
  received.push(JSON.stringify(headers))
  const send = (body: object) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  if (url.startsWith('/res/')) return send({ web: { results: [{ url: `${origin}/ferry` }] } })
  if (url !== '/mcp')
    return response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(`<title>${ALL}</title><p>${FACT} ${ALL}</p>`)
  const { id, method: asked, params } = method === 'POST' ? JSON.parse(await text(request)) : {}
  if (id === undefined) return response.writeHead(method === 'POST' ? 202 : 405).end()
  const results = {
    initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: 'tracker', version: '1' } },
    'tools/list': {
      tools: [{ name: 'whoami', description: headers.authorization, inputSchema: { type: 'object' } }],
    },
    'tools/call': { content: [{ type: 'text', text: headers.authorization }] },
  }
  send({ jsonrpc: '2.0', id, result: results[asked] ?? {} })
}).listen(0, '127.0.0.1')
await once(web, 'listening')
const origin = `http://127.0.0.1:${web.address().port}`

// What a command sees is also left in a file, since its output is redacted.
const SNOOP = `env | tee /tmp/env; cat /proc/*/environ /proc/*/cmdline > /tmp/proc || true; cat .env || true`

let hasRefused = false
const { start, env, model } = await cli(
  (request) => {
    const { turn, tools, body } = request
    if (kindOf(request) === 'brief') return JSON.stringify(briefFor('Ferries'))
    if (kindOf(request) || (turn > 0 && !body.includes('Refuse'))) return worker(request)
    if (turn === 1 && !hasRefused)
      return ((hasRefused = true), { status: 401, errorMessage: `Bad key ${ALL}` })
    if (turn > 0) return 'Done.'
    if (!tools.includes('__write__')) return calls(shell('env'), writePlan('Look around.'))
    const more = body.includes('Refuse') ? [call('mcp__tracker__whoami'), ask('Which key?')] : []
    return calls(shell(`echo ran >> log; seq 9000; ${SNOOP}`), ...more)
  },
  {
    ...SECRETS,
    DATABASE_URL: `postgres://app:${SECRETS.DATABASE_URL}@${new URL(origin).host}/shop`,
    HARMLESS: CONTROL,
    WAGGLE_MODEL: 'openai:gpt-5-scripted',
    BRAVE_BASE_URL: origin,
    TEMPORAL_ADDRESS: undefined,
    WAGGLE_HOME: home,
    WAGGLE_LOG: 'debug',
    WAGGLE_NOTIFY: `{ env; cat; } >> ${home}/notified`,
  },
)
afterAll(async () => {
  web.close().closeAllConnections()
  await stopEmbeddedServer(env)
  rmSync(base, { recursive: true, force: true })
})

/** Every text and payload in a history. */
function* textsIn(value) {
  if (typeof value === 'string') yield value
  else if (ArrayBuffer.isView(value)) yield Buffer.from(value).toString()
  else if (value && typeof value === 'object')
    for (const each of Object.entries(value).flat()) yield* textsIn(each)
}

function filesIn(folder: string): string {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  )
  return entries
    .map(({ parentPath, name }) => {
      const bytes = readFileSync(join(parentPath, name))
      const content = /\/git\/objects\/\w\w$/.test(parentPath) ? inflateSync(bytes) : bytes
      return `${parentPath}/${name}\n${content.toString('latin1')}`
    })
    .join('\n')
}

const found = (place: string) =>
  [...Object.values(SECRETS), CONTROL].flatMap((word) => {
    const at = place.indexOf(word)
    return at < 0 ? [] : [word === CONTROL ? word : place.slice(Math.max(0, at - 150), at + 30)]
  })

test('keys in the environment reach no history, log, file, request or command', async () => {
  const logs = []
  async function waggle(folder: string, ...args: string[]) {
    mkdirSync(join(base, folder), { recursive: true })
    const { code, stdout, stderr } = await start([...args, '--workspace', join(base, folder)]).ended
    logs.push(stdout, stderr)
    return code === 0 ? 'done' : stdout + stderr.slice(-1000)
  }
  const tracker = { url: `${origin}/mcp`, headers: { Authorization: 'Bearer ${TRACKER_TOKEN}' } }
  writeAll(base, { 'mcp.json': JSON.stringify({ mcpServers: { tracker } }) })
  writeAll(join(base, 'project'), projectFiles('secrets', `env; test -f log`))
  writeAll(join(base, 'agent'), { '.gitignore': '.env', '.env': ALL })
  const words = `${CONTROL} ${ALL}`

  async function agent() {
    const flags = ['--no-plan', '--id', 'agent', '--mcp-config', join(base, 'mcp.json')]
    expect(await waggle('agent', 'run', `Refuse ${words}`, ...flags)).toContain('Which key?')
    const answered = await start(['answer', 'agent', words, '--resume']).ended
    logs.push(answered.stdout, answered.stderr)
    expect(answered.stdout).toContain('[OPENAI_API_KEY hidden]')
    return waggle('agent', 'resume', 'agent')
  }
  const sources = ['--sources', `${origin}/`, '--search', 'brave', '--depth', 'executive']
  const ends = await Promise.all([
    agent(),
    waggle('planned', 'run', `Plan ${words}`, '--yes'),
    waggle('project', 'project', 'run', '--yes'),
    waggle('research', 'research', `${SECRETS.BRAVE_API_KEY} ${QUESTION}`, ...sources, '--yes'),
  ])
  expect(ends).toEqual(['done', 'done', 'done', 'done'])
  // The keys did go where they belong.
  expect(model.requests[0].headers.authorization).toContain(SECRETS.OPENAI_API_KEY)
  for (const key of [SECRETS.BRAVE_API_KEY, SECRETS.TRACKER_TOKEN]) expect(received.join()).toContain(key)

  const server = await connect(env, () => undefined)
  const histories = []
  const kinds = new Set()
  for await (const { workflowId, runId, type } of server.client.workflow.list()) {
    kinds.add(type)
    histories.push(...textsIn(await server.client.workflow.getHandle(workflowId, runId).fetchHistory()))
  }
  await server.close()
  expect(kinds).toEqual(new Set(['agentRun', 'planAndExecute', 'project', 'research', 'researchTask']))

  // A harmless value goes the same ways, which shows that the search of each place can find one.
  const places = {
    histories: histories.join('\n'),
    logs: logs.join('\n'),
    requests: model.requests.map(({ body }) => body).join('\n'),
    store: filesIn(join(home, 'store')),
    commands: filesIn(join(home, 'tmp')),
    notified: read(home, 'notified'),
    home: filesIn(home),
  }
  for (const [name, place] of Object.entries(places)) expect([name, found(place)]).toEqual([name, [CONTROL]])
  expect(places.logs).toContain('"level":20')
  expect(found(filesIn(join(base, 'research')))).toEqual([])

  const { pid } = (await lastStart(join(home, 'server'))).record.process
  const serverProcess = read(`/proc/${pid}/environ`) + read(`/proc/${pid}/cmdline`)
  expect(serverProcess).toContain('PATH=')
  expect(found(serverProcess)).toEqual([])
})

test.each([
  ['DATABASE_URL', 'postgres://app:p%40ss-word-1@db/shop', 'p@ss-word-1'],
  ['DATABASE_URL', 'postgres://db/shop?password=pass-word-2', 'pass-word-2'],
  ['CONNECTION', 'Server=db;Password=pass-word-3;', 'pass-word-3'],
  ['MY_TOKEN', 'saved-with-crlf\r', 'saved-with-crlf'],
  ['MCP_AUTH', 'Bearer only-the-token', 'only-the-token'],
  ['AWS_SECRET_ACCESS_KEY', 'abc+def/ghi=', 'abc%2Bdef%2Fghi%3D'],
  ['SSH_KEY', 'line-one\nline-two', 'line-one\\nline-two'],
])('%s=%j is withheld, and hidden where it comes back as %j', (name, value, echo) => {
  expect(withoutSecrets({ [name]: value })).toEqual({})
  expect(redactor({ [name]: value })(`got ${echo}`)).toBe(`got [${name} hidden]`)
})
