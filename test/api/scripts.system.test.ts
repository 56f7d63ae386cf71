// Programs that embed Waggle, each in a process of its own. The model is a scripted test double.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { ask, cli, shell, until } from '../support/cli.js'
import { collect, expectPairs, ofType, replayable } from './support.js'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const SERVER = `${ROOT}examples/web-server.js`

const children = []
afterAll(() => children.forEach((child) => child.kill('SIGKILL')))

function node(args: string[], env) {
  const child = spawn(process.execPath, args, { cwd: ROOT, env, stdio: ['ignore', 'pipe', 'inherit'] })
  children.push(child)
  return child
}

test.concurrent.each([
  ['has ended', ['Done.'], 'await run.wait()', 'complete'],
  ['waits for a person', [ask({ question: 'Well?' })], 'await run.wait()', 'needs_input'],
  ['was only started', [shell('true'), 'Done.'], '', 'complete'],
])('a script exits by itself once its run %s', async (_, script, rest, status) => {
  const { id, env, json } = await cli(script)
  const program = `import { Hive } from 'waggle-engine'
    const run = await new Hive().start({ kind: 'agentRun', id: '${id}', task: 'Work' })
    ${rest}`

  expect(await once(node(['--input-type=module', '-e', program], env), 'exit')).toEqual([0, null])
  expect((await json('show', id)).status).toBe(status)
})

test('the example server is under 60 lines', () => {
  expect(readFileSync(SERVER, 'utf8').split('\n').length).toBeLessThan(60)
})

test.concurrent('the example server is killed twice, and its client misses and repeats nothing', async () => {
  let stalls = 1
  const replies = [shell('echo first >> log'), ask({ question: 'About what?' }), shell('cat log'), 'A haiku.']
  const { env, model } = await cli(({ turn }) =>
    turn === 1 && stalls-- > 0 ? { stall: true } : replies[turn],
  )
  let server
  let url
  const start = async () => {
    server = node([SERVER, '0'], env)
    url = /http\S+/.exec((await once(createInterface(server.stdout), 'line'))[0])[0]
  }
  const restart = async () => {
    server.kill('SIGKILL')
    await once(server, 'exit')
    await start()
  }
  const post = (path: string, body) =>
    fetch(url + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    })
  async function* events(id: string, after?: string) {
    const { body } = await fetch(`${url}/runs/${id}/events`, {
      headers: after ? { 'last-event-id': after } : {},
    })
    const stream = Readable.fromWeb(body)
    try {
      for await (const line of createInterface(stream))
        if (line.startsWith('data: ')) yield JSON.parse(line.slice(6))
    } finally {
      stream.on('error', () => undefined).destroy()
    }
  }
  await start()

  const { id } = await (await post('/runs', { task: 'Write a haiku' })).json()
  const seen = []
  const read = async (isEnough) =>
    seen.push(...replayable(await collect(events(id, seen.at(-1)?.cursor), isEnough)))
  await read(({ type }) => type === 'tool_end')
  await until('the second request', () => model.requests.length === 2)
  await restart()
  await read(({ type }) => type === 'question')
  await restart()
  expect((await post(`/runs/${id}/answer`, { answer: 'Bees' })).status).toBe(200)
  await read(() => false)

  expect(seen).toEqual(await collect(events(id)))
  expectPairs(seen)
  expect(ofType(seen, 'tool_end').map(({ output }) => output)).toEqual([
    '',
    expect.stringContaining('Bees'),
    'first\n',
  ])
  expect(seen.at(-1)).toMatchObject({ type: 'end', status: 'complete', response: 'A haiku.' })

  const refusals = await Promise.all([
    post('/runs', { task: '' }),
    fetch(`${url}/runs`, { method: 'POST', body: '{"task":"From another site"}' }),
    fetch(`${url}/runs/${id}/events`, { headers: { 'last-event-id': 'nonsense' } }),
    fetch(`${url}/runs/web-none`),
    post(`/runs/${id}/answer`, { answer: 'Late' }),
  ])
  expect(refusals.map(({ status }) => status)).toEqual([400, 400, 400, 404, 409])
  expect(JSON.parse(await text(refusals[0].body))).toMatchObject({ code: 'invalid_input' })
})
