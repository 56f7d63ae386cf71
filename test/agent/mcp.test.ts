// Against the protocol's reference server. Its own HTTP entry points listen on every interface, so the
// tests put it behind the SDK's transports on loopback. The model is a scripted double.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js'
import { readMcpConfig } from '../../src/adapters/mcp/config.js'
import { toolsOf } from '../../src/adapters/mcp/index.js'
import { toolName } from '../../src/adapters/mcp/present.js'
import { builtFile } from '../../src/adapters/fs/paths.js'
import { call, calls, harness, resultsIn, until, writePlan } from '../support/harness.js'
import { startProxy } from '../support/proxy.js'

const EVERYTHING = createRequire(import.meta.url).resolve(
  '@modelcontextprotocol/server-everything/dist/index.js',
)
const PROGRAM = { command: process.execPath, args: [EVERYTHING, 'stdio'] }
const TOKEN = 'made-up-token-for-a-test'
const SLOW = ['trigger-long-running-operation', { duration: 3, steps: 1 }] as const

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-mcp-')))
const cleanUps = [() => rmSync(folder, { recursive: true })]
afterAll(() => cleanUps.forEach((cleanUp) => cleanUp()))
const { newHive, scenario } = await harness()

function configFile(mcpServers, file = join(folder, `${randomUUID()}.json`)) {
  writeFileSync(file, typeof mcpServers === 'string' ? mcpServers : JSON.stringify({ mcpServers }))
  return file
}

async function connect(entry, env = {}) {
  const whole = { PATH: process.env.PATH, ...env }
  const [server] = await readMcpConfig(configFile({ it: entry }), whole)
  const tools = await toolsOf(server, whole)
  const use = (name, input = {}, { seconds = 60, signal = new AbortController().signal } = {}) =>
    tools.find(({ definition }) => definition.name === `mcp__it__${name}`).call(input, { seconds, signal })
  return { tools, use }
}

async function overHttp() {
  const sessions = new Map()
  const received = []
  const http = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end()
    const body = request.method === 'POST' ? JSON.parse(await text(request)) : undefined
    if (body) received.push(body.method)
    const id = request.headers['mcp-session-id'] ?? request.url.split('sessionId=')[1]
    let transport = sessions.get(id)
    if (id && !transport) return response.writeHead(404).end()
    if (!transport) {
      const sessionId = randomUUID()
      transport =
        request.url === '/sse'
          ? new SSEServerTransport('/messages', response)
          : new StreamableHTTPServerTransport({ sessionIdGenerator: () => sessionId })
      sessions.set(transport.sessionId ?? sessionId, transport)
      const { server, cleanup } = createEverything()
      cleanUps.push(cleanup)
      await server.connect(transport)
      if (request.url === '/sse') return
    }
    await (transport.handlePostMessage ?? transport.handleRequest).call(transport, request, response, body)
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  const { port } = http.address()
  const stop = () => http.close().closeAllConnections()
  cleanUps.push(stop)
  const entry = (type = 'http') => ({
    type,
    url: `http://127.0.0.1:${port}/${type}`,
    headers: { Authorization: `Bearer ${TOKEN}` },
  })
  return { entry, sessions, received, stop }
}

function isRunning(pid) {
  try {
    return (
      process.kill(pid, 0) &&
      !/\) Z /.test(process.platform === 'linux' ? readFileSync(`/proc/${pid}/stat`, 'utf8') : '')
    )
  } catch {
    return false
  }
}

/** Starts the server from a shell that first runs `prelude`, and notes each pid. */
function behindShell(prelude = ':') {
  const file = join(folder, randomUUID())
  const args = ['-c', `${prelude}; echo $$ $! >>"$0"; exec "$@"`, file, PROGRAM.command, ...PROGRAM.args]
  return {
    entry: { command: 'sh', args },
    pids: () => readFileSync(file, 'utf8').trim().split(/\s+/).map(Number),
  }
}

describe('the config', () => {
  test('reads a file from Windows, expands variables, and skips what is disabled', async () => {
    const mcpServers = {
      web: { url: 'http://127.0.0.1:${PORT:-81}/', headers: { 'X-Key': '${env:KEY}' }, needs_approval: true },
      off: { command: '${UNSET}', disabled: true },
      local: { command: 'serve', args: ['${KEY}'], env: { DEPTH: 2 }, cwd: 'sub', autoApprove: [] },
    }
    const file = configFile(`\uFEFF${JSON.stringify({ mcpServers }, null, 2).replaceAll('\n', '\r\n')}`)
    expect(await readMcpConfig(file, { KEY: '$&' })).toMatchObject([
      {
        name: 'local',
        endpoint: { type: 'stdio', args: ['$&'], env: { DEPTH: '2' }, cwd: join(folder, 'sub') },
      },
      {
        name: 'web',
        needsApproval: true,
        endpoint: { url: 'http://127.0.0.1:81/', headers: { 'X-Key': '$&' } },
      },
    ])
  })

  const entry = '{ "command": "x", "alwaysAllow": ["y"], "toolTimeout": 5 }'
  test.each([
    `{ "$schema": "s", "servers": ${entry} }`,
    `{ "tools": ${entry}, "inputs": [] }`,
    `{ "inputs": [], /* VS Code */ "servers": { "a": ${entry}, }, } // The end`,
    `{ "editor.tabSize": 2, "mcp": { "servers": { "a": ${entry} } } }`,
    `{ "mcpServers": { "a": ${entry}, "b": { "url": "\${input:x}", "enabled": false } } }`,
    `{ "mcpServers": { "a": ${entry}, "b": ${entry} }, "mcp": { "excluded": ["b"] } }`,
    `{ "mcpServers": { "a": ${entry}, "b": ${entry} }, "mcp": { "allowed": ["a"] } }`,
    `{ "mcpServers": { "a": ${entry}, "b": ${entry} }, "disabledMcpjsonServers": ["b"] }`,
  ])('finds the one server in %s', async (content) => {
    expect(await readMcpConfig(configFile(content), {})).toMatchObject([{ endpoint: { command: 'x' } }])
  })

  test.each(['serverUrl', 'httpUrl'])('reads %s, and each form of a variable', async (field) => {
    const headers = { A: 'Bearer $KEY', B: '%KEY%', C: '{env:KEY}', D: '${env:NOPE:-k}' }
    const file = configFile({ a: { [field]: 'http://127.0.0.1/?key=$KEY', headers } })
    expect(await readMcpConfig(file, { KEY: 'k' })).toMatchObject([
      { endpoint: { url: 'http://127.0.0.1/?key=k', headers: { A: 'Bearer k', B: 'k', C: 'k', D: 'k' } } },
    ])
  })

  test("leaves a script's own syntax alone", async () => {
    const args = ['exec $BIN "${1}" ${A:+x} ${A%.js} ${A:1:2} --key=$KEY', 'log(`${a.b}`, {file: 1})']
    expect(await readMcpConfig(configFile({ a: { command: 'sh', args } }), {})).toMatchObject([
      { endpoint: { args } },
    ])
  })

  test.each([
    '${input:api-key}',
    '${input:1password}',
    '${config:a.b}',
    '${{ secrets.KEY }}',
    '${user_config.key}',
    '{file:~/key}',
  ])('refuses %s wherever it stands', async (placeholder) => {
    const text = `${TOKEN}\${A:-${placeholder}}`
    const entries = {
      command: { command: text },
      'args.0': { command: 'x', args: [text] },
      'env.K': { command: 'x', env: { K: text } },
      cwd: { command: 'x', cwd: text },
      url: { url: `http://127.0.0.1/${text}` },
      'headers.K': { url: 'http://127.0.0.1', headers: { K: text } },
    }
    for (const [field, a] of Object.entries(entries)) {
      const message = await readMcpConfig(configFile({ a }), {}).then(String, String)
      expect(message).toContain(`mcpServers.a.${field}: ${placeholder}`)
      expect(message).toContain('put the value in a variable, and write ${NAME}')
      expect(message).not.toContain(TOKEN)
    }
  })

  test.each([
    [{ a: {} }, 'mcpServers.a.command: is missing'],
    [{ a: { type: 'sse' } }, 'mcpServers.a.url: is missing'],
    [{ a: { command: 'x', args: 'y' } }, 'mcpServers.a.args: '],
    [{ a: { command: 'x', readOnly: 'yes' } }, 'mcpServers.a.readOnly: must be true, false or a list'],
    [{ a: { command: 'x', env: { K: '${NOPE}' } } }, 'mcpServers.a.env.K: NOPE is not set'],
    [{ a: { url: 'localhost:80' } }, 'mcpServers.a.url: must be an http'],
    [{ a: { url: 'http://127.0.0.1', headers: { K: `${TOKEN}\nx` } } }, 'mcpServers.a.headers.K: '],
    ['{ "mcpServers": [] }', 'mcpServers: must be an object'],
    ['{ "theme": { "dark": true } }', 'it names no server'],
    ['[]', 'it names no server'],
    ['{ "a": { "command": "x" }, "b": { "comand": "x" } }', ': b.command: is missing'],
    ['{ "servers": { "a": { "command": "x", "args": 1 } } }', ': servers.a.args: '],
    [{ a: { command: 'x', disabledTools: 'rm' } }, 'a.disabledTools: must be a list'],
    [{ a: { command: 'x', tools: { rm: false } } }, 'a.tools: must be a list'],
    [{ a: { command: 'x', blockedTools: ['rm'] } }, 'a.blockedTools: is not read; name the tools in'],
    [{ a: { command: 'x', tool_configuration: {} } }, 'a.tool_configuration: is not read'],
    [{ a: { command: 'x', disabledTools: ['rm'], disabled_tools: [] } }, 'a second time'],
    [{ a: { url: 'http://127.0.0.1', headers: { K: 'Bearer $NOPE' } } }, 'a.headers.K: NOPE is not set'],
    [{ a: { url: 'http://127.0.0.1', headers: { K: '${my-key}' } } }, '${my-key} is for another client'],
    [`{ "key": ${TOKEN} }`, 'it is not JSON'],
  ])('refuses %j', async (content, fault) => {
    const error = await readMcpConfig(configFile(content), {}).catch((thrown) => thrown)
    expect(error).toMatchObject({ name: 'WaggleError', message: expect.stringContaining(fault) })
    expect(error.message).not.toContain('made-up')
  })
})

test('names fit every provider and never collide', () => {
  const long = 'x'.repeat(80)
  const pairs = [
    ['a', 'b__c'],
    ['a__b', 'c'],
    ['a', 'b.c'],
    ['a', 'b_c'],
    ['日本', 'c'],
    ['中国', 'c'],
    ['a', `${long}1`],
    ['a', `${long}2`],
  ]
  const names = pairs.map(([server, tool]) => toolName(server, tool))
  expect(new Set(names).size).toBe(pairs.length)
  for (const name of names) expect(name).toMatch(/^mcp__[\w-]{1,59}$/)
})

test.concurrent(
  'a program gets only the secrets that it is given, and is started again after it dies',
  async () => {
    const { entry, pids } = behindShell('echo a log line on stdout')
    const env = { OPENAI_API_KEY: 'made-up-model-key', MINE: TOKEN }
    const given = { ...entry, env: { PASSED: '${MINE}' }, needsApproval: ['get-env'] }
    const [{ tools, use }] = await Promise.all([connect(given, env), connect(given, env)])

    expect(tools.filter((tool) => tool.readOnly)).toEqual([])
    expect(tools.filter((tool) => tool.needsApproval).map((tool) => tool.definition.name)).toEqual([
      'mcp__it__get-env',
    ])
    const seen = JSON.parse((await use('get-env')).text)
    expect(seen).toMatchObject({ PASSED: '[MINE hidden]', PWD: folder })
    expect(seen).not.toHaveProperty('OPENAI_API_KEY')
    expect(await use('get-tiny-image')).toMatchObject({
      text: expect.stringContaining("[get-tiny-image's image (20×20 pixels)]"),
      loaded: [{ image: { mediaType: 'image/png' } }],
    })
    expect(await use('get-sum', { a: 'one' })).toMatchObject({ isError: true })
    expect(await use(...SLOW, { seconds: 0.05 })).toEqual({
      isError: true,
      text: expect.stringContaining('time limit'),
    })
    await expect(connect({ ...given, needsApproval: ['get_env'] }, env)).rejects.toThrow(
      /names get_env, .* get-env/,
    )
    expect(pids()).toHaveLength(1)

    const cut = use(...SLOW)
    process.kill(pids()[0], 'SIGKILL')
    expect(await cut).toEqual({ isError: true, text: expect.stringContaining('SIGKILL') })
    expect((await use('echo', { message: 'back' })).text).toBe('Echo: back')
    expect(pids()).toHaveLength(2)
    process.kill(pids()[1])
  },
)

test.concurrent.each(['http', 'sse'])(
  'over %s, cancellation reaches the server, and its death ends a call',
  async (type) => {
    const { entry, received, stop } = await overHttp()
    await expect(connect({ ...entry(type), headers: {} })).rejects.toThrow(
      /refused the connection \(HTTP 401\).*"headers"/,
    )
    const { use } = await connect(entry(type))
    const arrived = (calls) =>
      until(() => received.filter((method) => method === 'tools/call').length === calls)
    expect(await use('echo', { message: TOKEN })).toEqual({ text: 'Echo: [AUTH hidden]', isError: false })

    const cancel = new AbortController()
    const cancelled = use(...SLOW, { signal: cancel.signal })
    await arrived(2)
    cancel.abort(new Error('Cancelled'))
    await expect(cancelled).rejects.toThrow('Cancelled')
    await until(() => received.includes('notifications/cancelled'))

    const cut = use(...SLOW)
    await arrived(3)
    stop()
    expect(await cut).toEqual({ isError: true, text: expect.stringContaining('The MCP server it failed') })
    // A try may first meet a connection that the server's end has reset.
    const failure = () => connect(entry(type)).then(String, String)
    await until(async () => /cannot be reached .*ECONNREFUSED/.test(await failure()))
  },
)

test.concurrent('the tools that a file withholds are not offered', async () => {
  const { entry } = await overHttp()
  const offered = async (fields, settings = {}) => {
    const file = configFile(JSON.stringify({ mcpServers: { it: { ...entry(), ...fields } }, ...settings }))
    const [server] = await readMcpConfig(file, {})
    const names = (await toolsOf(server, {})).map(({ definition }) =>
      definition.name.slice('mcp__it__'.length),
    )
    return names.filter((name) => ['echo', 'get-env', 'get-sum'].includes(name))
  }
  for (const field of ['disabledTools', 'disabled_tools', 'excludeTools'])
    expect(await offered({ [field]: ['get-env', 'long-gone'], readOnly: ['get-env'] })).toEqual([
      'echo',
      'get-sum',
    ])
  for (const field of ['includeTools', 'enabledTools', 'allowedTools', 'tools'])
    expect(await offered({ [field]: ['echo(message)', 'long-gone'] })).toEqual(['echo'])
  expect(await offered({ tools: ['*'], disabledTools: ['get-*'] })).toEqual(['echo'])
  expect(await offered({ includeTools: ['echo', 'get-env'], excludeTools: ['mcp__it__echo'] })).toEqual([
    'get-env',
  ])
  expect(await offered({ includeTools: [] })).toEqual([])
  expect(await offered({}, { excludeTools: ['it__echo'] })).toEqual(['get-env', 'get-sum'])
  expect(await offered({}, { permissions: { deny: ['Bash(rm:*)', 'mcp__it'] } })).toEqual([])
  await expect(offered({ disabledTools: ['get_env'] })).rejects.toThrow(/withholds get_env, .* Write get-env/)
})

test.concurrent.each(['http', 'sse'])('over %s, a server is reached through the proxy', async (type) => {
  const [{ entry, stop }, proxy] = await Promise.all([overHttp(), startProxy()])
  cleanUps.push(() => void proxy.close())
  const url = entry(type).url.replace('127.0.0.1', 'mcp.test')
  const { use } = await connect({ ...entry(type), url }, { HTTP_PROXY: proxy.url })
  expect((await use('echo', { message: 'far' })).text).toBe('Echo: far')
  expect(proxy.seen[0]).toContain(url)
  // A broken event stream leaves a timer of 3 s, which must not outlast the tests.
  stop()
})

test.concurrent('a session that the server has forgotten is made again', async () => {
  const { entry, sessions } = await overHttp()
  const { use } = await connect(entry())
  sessions.clear()
  expect((await use('get-sum', { a: 1, b: 2 })).text).toContain('is 3')
})

test.concurrent(
  'a script exits by itself, and takes along even a program that ignores its input and SIGTERM',
  async () => {
    const { entry } = await overHttp()
    const program = behindShell(`trap '' TERM; sleep 100 & :`)
    const proxy = await startProxy()
    cleanUps.push(() => void proxy.close())
    const far = { ...entry('sse'), url: entry('sse').url.replace('127.0.0.1', 'mcp.test') }
    const file = configFile({ a: program.entry, b: entry('http'), c: entry('sse'), d: far })
    const script = `
    const { readMcpConfig } = await import(${JSON.stringify(builtFile('adapters/mcp/config.js'))})
    const { toolsOf } = await import(${JSON.stringify(builtFile('adapters/mcp/index.js'))})
    for (const server of await readMcpConfig(process.argv[1], {}))
      console.log((await toolsOf(server, { ...process.env, HTTP_PROXY: '${proxy.url}' }))[0].definition.name)`
    const child = spawn(process.execPath, ['--input-type=module', '-e', script, file])
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ])

    expect({ stdout, stderr, code }).toEqual({
      stdout: 'mcp__a__echo\nmcp__b__echo\nmcp__c__echo\nmcp__d__echo\n',
      stderr: '',
      code: 0,
    })
    expect(program.pids()).toHaveLength(2)
    await until(() => !program.pids().some(isRunning))
  },
)

test.concurrent(
  'a run parks on a server that cannot start, plans with the read-only tools, and executes with all',
  async () => {
    const broken = { command: 'sh', args: ['-c', 'echo "no licence in $PWD" >&2; exit 3'] }
    const mcpConfig = configFile({ it: broken })
    const sum = call('mcp__it__get-sum', { a: 2, b: 3 })
    const { id, at, requests } = scenario([
      calls(call('mcp__it__echo', { message: 'hi' }), sum, writePlan('Add.')),
      'Planned.',
      calls(sum, call('mcp__it__get-env', {})),
      'Done.',
    ])
    const hive = newHive({ mcpConfig })
    expect((await hive.planAndExecute('Add', at)).interrupted).toMatchObject({
      reason: 'mcp',
      message: expect.stringContaining(`exited with code 3; it said: no licence in ${dirname(mcpConfig)}`),
    })

    configFile(
      { it: { ...(await overHttp()).entry(), readOnly: ['echo'], disabledTools: ['get-env'] } },
      mcpConfig,
    )
    expect(await hive.resume(id, { yes: true })).toMatchObject({ status: 'complete' })
    const offered = requests.map(({ tools }) => tools.filter((name) => name.startsWith('mcp__')))
    expect(offered[0]).toEqual(['mcp__it__echo'])
    expect(resultsIn(requests[1]).slice(0, 2)).toEqual([
      'Echo: hi',
      expect.stringContaining('plan mode is read-only'),
    ])
    expect(offered[2]).toEqual(expect.arrayContaining(['mcp__it__echo', 'mcp__it__get-sum']))
    expect(offered[2]).not.toContain('mcp__it__get-env')
    expect(resultsIn(requests[3])).toEqual([
      'The sum of 2 and 3 is 5.',
      expect.stringMatching(/no tool|unknown tool/i),
    ])
  },
)
