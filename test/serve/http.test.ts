// The HTTP API of `waggle serve`. The model is a scripted test double.
import { once } from 'node:events'
import { mkdtemp, readFile, stat, writeFile } from 'node:fs/promises'
import { request as httpRequest } from 'node:http'
import { connect } from 'node:net'
import { networkInterfaces } from 'node:os'
import { json } from 'node:stream/consumers'
import { Ajv2020 } from 'ajv/dist/2020.js'
import addFormats from 'ajv-formats'
import { ask, shell, until, writePlan } from '../support/cli.js'
import { gate } from '../support/gate.js'
import { inOwnHome, serving, startServe } from '../support/serve.js'
import { freePorts } from '../support/ports.js'

const LONG_STEPS = 30
const release = gate()

/** The first word of a run's task chooses its script. */
const SCRIPTS = {
  Ask: ({ turn, last }) => (turn === 0 ? ask({ question: 'Which one?' }) : { text: last }),
  Write: ({ turn }) => [shell('echo one > a.txt'), shell('echo two > b.txt')][turn] ?? { text: 'Written' },
  Plan: ({ turn }) =>
    [writePlan('# Plan\nExecute it.'), 'Planned', writePlan('# Plan\nExecute it well.')][turn],
  Stall: () => ({ text: 'Thinking', stall: true }),
  Long: async ({ turn }) => {
    await release.opened
    return turn < LONG_STEPS ? { ...shell(`echo ${turn}`), text: `${turn} words `.repeat(30_000) } : 'Ended'
  },
}
const script = (request) => {
  const name = Object.keys(SCRIPTS).find((word) => request.messages[0].text.includes(`${word}!`))
  const isExecuting = request.messages[0].text.includes('Execute it')
  return (!isExecuting && SCRIPTS[name]?.(request)) || 'Done'
}

const user = await serving(script)
const { server } = user
const base = server.url

async function start(word: string, more = {}) {
  const workspace = await mkdtemp(`${user.root}/run-`)
  const id = await server.startRun({ kind: 'agentRun', task: `${word}!`, workspace, ...more })
  return { id, workspace, path: `/runs/${id}` }
}

/** `fetch` does not let a caller choose the Host header. */
async function statusWith(headers: object, url = `${base}/api/runs`) {
  const request = httpRequest(url, { headers: { authorization: `Bearer ${server.token}`, ...headers } })
  const [response] = await once(request.end(), 'response')
  response.resume()
  return response.statusCode
}

async function eventsOf(path: string, headers = {}) {
  const text = await (await server.request(`${path}/events`, { headers })).text()
  const frames = text.split('\n\n').filter((frame) => frame.includes('data: '))
  return frames.map((frame) => ({
    id: /^id: (.*)$/m.exec(frame)?.[1],
    ...JSON.parse(/^data: (.*)$/m.exec(frame)[1]),
  }))
}

describe('who may call', () => {
  test('every route needs the token, and only in its header', async () => {
    const { paths } = (await server.get('/openapi.json')).body
    const routes = Object.entries(paths).flatMap(([path, item]) =>
      Object.keys(item).map((verb) => [verb, path]),
    )
    for (const [method, path] of [...routes, ['get', '/api/openapi.json'], ['get', '/api/server']]) {
      const response = await fetch(`${base}${path}?token=${server.token}`, { method })
      expect([path, response.status, (await response.json()).code]).toEqual([path, 401, 'unauthorized'])
    }
    for (const authorization of ['Bearer', `Bearer ${server.token}x`, `Basic ${server.token}`])
      expect(await statusWith({ authorization })).toBe(401)
  })

  test.each([
    [{ host: 'elsewhere.example' }, 403],
    [{ host: `127.0.0.1.elsewhere.example:${server.port}` }, 403],
    [{ origin: 'https://elsewhere.example' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: `LOCALHOST:${server.port}`, origin: `http://localhost:${server.port}` }, 200],
  ])('%j gets %i, for the page too', async (headers, status) => {
    expect([await statusWith(headers), await statusWith(headers, base)]).toEqual([status, status])
  })

  test('a proxy’s address counts once it is named, and links use it', async () => {
    const [port] = await freePorts(1)
    const origin = 'https://waggle.example'
    const { url, token } = await startServe(await inOwnHome(), ['--port', `${port}`, '--origin', origin])
    expect(url).toBe(origin)
    expect(
      await statusWith(
        { host: 'waggle.example', origin, authorization: `Bearer ${token}` },
        `http://127.0.0.1:${port}/api/runs`,
      ),
    ).toBe(200)
  })

  test('the page holds no token, and may load nothing from elsewhere', async () => {
    for (const path of ['/', '/main.js', '/main.css']) {
      const response = await fetch(base + path)
      expect(await response.text()).not.toContain(server.token)
      const policy = response.headers.get('content-security-policy')
      expect(policy).toContain("default-src 'none'")
      expect(new Set(policy.match(/(?<= )[^ ;]+(?=;|$)/g))).toEqual(new Set(["'self'", "'none'"]))
      expect(response.headers.get('access-control-allow-origin')).toBeNull()
    }
  })

  test('it prints a link on loopback with the token in the fragment, and keeps that in a private file', async () => {
    const other = await inOwnHome()
    const [printed] = await once(other.start(['serve', '--port', '0']).child.stdout, 'data')
    const [, port, token] = /http:\/\/127\.0\.0\.1:(\d+)\/#token=(\S+)/.exec(String(printed))
    const file = `${other.env.WAGGLE_HOME}/serve/token`
    expect([await readFile(file, 'utf8'), (await stat(file)).mode & 0o777]).toEqual([`${token}\n`, 0o600])
    expect(token).not.toBe(server.token)
    // All of 127/8 reaches a socket that is bound to every address.
    if (networkInterfaces().lo) await expect(once(connect(+port, '127.0.0.2'), 'connect')).rejects.toThrow()

    const taken = await other.start(['serve', '--port', port]).ended
    expect([taken.code, taken.stderr]).toEqual([2, expect.stringContaining('Name another with --port')])
    await writeFile(file, '\n')
    await expect(startServe(other)).rejects.toThrow('holds no token')
  })
})

describe('bad input', () => {
  test.each([
    ['/runs', '{"kind":', 'body'],
    ['/runs', '[]', 'body'],
    ['/runs', '{"kind":"other","task":"x"}', 'kind'],
    ['/runs', '{"kind":"agentRun"}', 'task'],
    ['/runs', '{"kind":"agentRun","task":"x","maxCost":"a lot"}', 'maxCost'],
    ['/runs', '{"kind":"agentRun","task":"x","tasks":"y"}', 'tasks'],
    ['/runs', '{"kind":"agentRun","task":"x","uid":"another"}', 'uid'],
    ['/runs', '{"kind":"agentRun","task":"x","id":"a/b"}', 'id'],
    ['/runs', '{"kind":"agentRun","task":"x","output":3}', 'output'],
    ['/runs', '{"kind":"agentRun","task":"x","workspace":"missing"}', 'workspace'],
    ['/runs', '{"kind":"agentRun","task":"x","model":"nobody:x"}', 'model'],
    ['/runs', '{"kind":"agentRun","task":"x","maxCost":1}', 'maxCost'],
    ['/runs', '{"kind":"research"}', 'question'],
    ['/runs', '{"kind":"research","brief":"missing.json"}', 'brief'],
    ['/runs', '{"kind":"research","question":"x","sources":["missing.md"]}', 'sources'],
    ['/runs', '{"kind":"research","question":"x","sources":3}', 'sources'],
    ['/runs/any/answer', '{"answer":3}', 'answer'],
    ['/runs/any/review', '{"decision":"approve"}', 'planHash'],
    ['/runs/any/review', '{"decision":"revise","planHash":"a"}', 'notes'],
    ['/runs/any/send', '{"text":" "}', 'text'],
    ['/runs/any/resume', '{"sandbox":"maybe"}', 'sandbox'],
    ['/runs/any/rewind', '{"to":-1}', 'to'],
  ])('POST %s %s gets 400 for %s', async (path, body, field) => {
    const response = await server.request(path, { method: 'POST', body })
    const problem = { code: 'invalid_input', field, error: expect.any(String) }
    expect([response.status, await response.json()]).toMatchObject([400, problem])
  })

  test('a bad query gets 400, and an unknown run or route 404', async () => {
    expect(await server.get('/runs?limit=few')).toMatchObject({ status: 400, body: { field: 'limit' } })
    for (const path of ['', '/events', '/steps', '/diff', '/other'])
      expect(await server.get(`/runs/unknown${path}`)).toMatchObject({
        status: 404,
        body: { code: 'not_found' },
      })
    expect((await server.post('/runs/unknown/cancel')).status).toBe(404)
  })

  test.each([
    ['says so', { 'content-length': 2 ** 30 }, 'x'],
    ['does not say', { 'transfer-encoding': 'chunked' }, 'x'.repeat(2 ** 20 + 1)],
  ])('a body that is too large and %s gets 413 before it ends', async (_, headers, firstPart) => {
    const request = httpRequest(`${base}/api/runs`, {
      method: 'POST',
      headers: { authorization: `Bearer ${server.token}`, ...headers },
    })
    request.write(firstPart)
    const [response] = await once(request, 'response')
    expect([response.statusCode, (await json(response)).code]).toEqual([413, 'too_large'])
    request.on('error', () => undefined).destroy()
  })

  test.each([
    ['no body, as from `curl -X POST`', '/runs/unknown/cancel', undefined, 404, { code: 'not_found' }],
    ['a body in chunks', '/runs', '{ "kind": "agentRun" }', 400, { field: 'task' }],
  ])('a POST needs no Content-Length: %s', async (_, path, body, status, problem) => {
    const request = httpRequest(`${base}/api${path}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${server.token}` },
    })
    request.removeHeader('content-length')
    if (body === undefined) request.removeHeader('transfer-encoding')
    const [response] = await once(request.end(body), 'response')
    expect([response.statusCode, await json(response)]).toMatchObject([status, problem])
  })
})

describe('a run', () => {
  test.concurrent('starts once for an id, and takes one answer to a question', async () => {
    const { id, workspace, path } = await start('Ask')
    expect(await server.startRun({ kind: 'agentRun', task: 'Write!', workspace, id })).toBe(id)
    const [{ id: questionId }] = (await server.runWhen(id, 'needs_input')).questions
    const listed = await server.get(`/runs?waiting=true&workspace=${workspace}`)
    expect(listed.body).toMatchObject({ runs: [{ runId: id, task: 'Ask!' }], more: false })

    const answers = ['red', 'green'].map((answer) => server.post(`${path}/answer`, { answer, questionId }))
    const statuses = (await Promise.all(answers)).map(({ status }) => status)
    expect(statuses.toSorted()).toEqual([200, 409])
    expect((await server.runWhen(id, 'complete')).response).toContain(['red', 'green'][statuses.indexOf(200)])
  })

  test.concurrent('refuses a decision on a plan that has since been revised', async () => {
    const { id, path } = await start('Plan', { kind: 'planAndExecute' })
    const { planHash: first } = await server.runWhen(id, 'needs_input')
    await server.post(`${path}/review`, { decision: 'revise', notes: 'Do it well', planHash: first })
    const { planHash } = await server.runWhen(id, (run) => run.planHash && run.planHash !== first)
    const stale = await server.post(`${path}/review`, { decision: 'approve', planHash: first })
    expect(stale).toMatchObject({ status: 409, body: { code: 'refused' } })
    expect((await server.post(`${path}/review`, { decision: 'approve', planHash })).status).toBe(200)
    await server.runWhen(id, 'complete')
    expect((await server.post(`${path}/review`, { decision: 'reject', planHash })).status).toBe(409)
  })

  test.concurrent('is paused, resumed and cancelled', async () => {
    const { id, path } = await start('Stall')
    const requests = () => user.model.requests.filter(({ last }) => last.includes('Stall!')).length
    await until('the request', () => requests() === 1)
    await server.post(`${path}/pause`)
    expect((await server.runWhen(id, 'interrupted')).interrupted.reason).toBe('paused')
    expect((await server.post(`${path}/resume`, { maxTokens: 9000 })).body.maxTokens).toBe(9000)
    await server.runWhen(id, 'running')
    expect((await server.post(`${path}/cancel`)).body).toMatchObject({ open: false })
    expect(await server.post(`${path}/pause`)).toMatchObject({ status: 409, body: { code: 'run_ended' } })
  })

  test.concurrent('is read, rewound and continued, each as the OpenAPI document says', async () => {
    const document = (await server.get('/openapi.json')).body
    const ajv = addFormats(new Ajv2020({ strict: false }))
    async function call(verb: 'get' | 'post', route: string, body?: object) {
      const operation = document.paths[`/api${route}`][verb]
      const holds = ({ content }, value) => {
        ajv.validate({ ...content['application/json'].schema, components: document.components }, value)
        expect([route, ajv.errors]).toEqual([route, null])
      }
      if (body) holds(operation.requestBody, body)
      const response = await server[verb](route.replace('{id}', user.id), body)
      holds(operation.responses[response.status], response.body)
      return response.body
    }
    const workspace = await mkdtemp(`${user.root}/run-`)
    await call('post', '/runs', { kind: 'agentRun', id: user.id, task: 'Write!', workspace, check: ['true'] })
    await server.runWhen(user.id, 'complete')
    expect(await call('get', '/runs/{id}')).toMatchObject({ verified: true, response: 'Written' })
    expect((await call('get', '/runs')).runs.length).toBeGreaterThan(0)
    expect((await call('get', '/runs/{id}/steps')).map(({ calls }) => calls.length)).toEqual([1, 1, 0])
    expect((await call('get', '/runs/{id}/diff')).patch).toContain('+two')
    const { files } = await call('post', '/runs/{id}/rewind', { to: 1 })
    expect(files).toEqual([{ path: 'b.txt', change: 'deleted' }])
    await call('post', '/runs/{id}/undo-rewind', {})
    expect(await readFile(`${workspace}/b.txt`, 'utf8')).toBe('two\n')
    expect((await call('post', '/runs/{id}/answer', { answer: 'Too late' })).code).toBe('run_ended')
    const next = await call('post', '/runs/{id}/send', { text: 'Go on' })
    expect((await server.runWhen(next.runId, 'complete')).follows).toBe(user.id)
  })
})

describe('events', () => {
  test.concurrent('end with the run, and go on after Last-Event-ID', async () => {
    const { path } = await start('Write')
    const live = (await eventsOf(path)).filter(({ id }) => id)
    expect(live.map(({ id }) => id)).toEqual(live.map(({ cursor }) => cursor))
    const calls = live.filter(({ type }) => type === 'tool_start')
    expect(calls.map(({ input }) => input.command)).toEqual(['echo one > a.txt', 'echo two > b.txt'])
    const cursors = live.map(({ id }) => id)
    const rest = await eventsOf(path, { 'last-event-id': calls[0].id })
    expect(rest.map(({ id }) => id)).toEqual(cursors.slice(cursors.indexOf(calls[0].id) + 1))
    expect((await server.request(`${path}/events`, { headers: { 'last-event-id': 'x' } })).status).toBe(400)
  })

  test.concurrent('to a client that has gone or reads nothing do not hold the run up', async () => {
    const { id, path } = await start('Long', {
      modelInfo: { 'openai-compatible:scripted': { window: 100_000_000 } },
    })
    const gone = new AbortController()
    await server.request(`${path}/events`, { signal: gone.signal })
    const stuck = httpRequest(`${base}/api${path}/events`, {
      headers: { authorization: `Bearer ${server.token}` },
    })
    const [unread] = await once(stuck.end(), 'response')
    gone.abort()
    release.open()
    expect((await server.runWhen(id, 'complete')).response).toBe('Ended')

    let text = ''
    for await (const chunk of unread) text += chunk
    expect(text.match(/"type":"tool_end"/g)).toHaveLength(LONG_STEPS)
  })
})
