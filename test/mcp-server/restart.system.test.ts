// Runs outlive the connection, and the server. The model is a scripted test double.
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { ask, shell, until } from '../support/cli.js'
import { gate } from '../support/gate.js'
import { inOwnHome, startServe } from '../support/serve.js'
import { connect, disconnectAll, serverPids } from './support.js'

afterAll(disconnectAll)

const question = ask({ question: 'Which one?' })
const logs = shell('echo once >> log.txt')
const stall = { text: 'Thinking', stall: true } as const
const task = { kind: 'agentRun', task: 'Work' }

const untilGone = (user) => until('the server to exit', async () => (await serverPids(user)).length === 0)

async function killServer(user, mcp) {
  for (const pid of [mcp.pid, ...(await serverPids(user))]) process.kill(pid, 'SIGKILL')
  await untilGone(user)
}

test.concurrent.each(['closes', 'kills'])(
  'work goes on to its question after the client %s the server, and the next one finishes it',
  async (how) => {
    const reply = gate()
    const user = await inOwnHome(({ turn, last }) =>
      turn === 0 ? reply.holds(logs)() : turn === 1 ? question : last,
    )
    const first = await connect(user)
    const id = await first.start(task)
    await until('the request', () => user.model.requests.length === 1)
    if (how === 'kills') process.kill(first.pid, 'SIGKILL')
    await first.client.close()
    reply.open()
    await untilGone(user)
    expect(await user.read('log.txt')).toBe('once\n')

    const again = await connect(user)
    expect(await again.call('wait', { id })).toMatchObject({ status: 'needs_input' })
    await again.call('answer', { id, answer: 'The second' })
    expect((await again.settled(id)).response).toContain('The second')
    expect([await user.read('log.txt'), user.model.requests.length]).toEqual(['once\n', 3])
  },
)

test.concurrent(
  'after all its processes are killed, the next server goes on, unasked and with no step repeated',
  async () => {
    const user = await inOwnHome([logs, stall, stall, 'Done'])
    const first = await connect(user)
    const id = await first.start(task)
    await until('the second request', () => user.model.requests.length === 2)
    await killServer(user, first)
    const second = await connect(user)
    await until('the request again', () => user.model.requests.length === 3)
    await killServer(user, second)
    expect(await (await connect(user)).settled(id)).toMatchObject({ status: 'complete', response: 'Done' })
    expect(await user.read('log.txt')).toBe('once\n')
  },
)

test.concurrent('a wait returns before the client gives up, however long it was asked to take', async () => {
  const user = await inOwnHome([stall])
  const { call, start } = await connect(user)
  const id = await start(task)
  expect(await call('wait', { id, seconds: 3600 })).toMatchObject({ status: 'running', open: true })
  await call('cancel', { id })
})

test.concurrent(
  'servers side by side leave each other the runs that are past their own ceilings',
  async () => {
    const user = await inOwnHome([stall, 'Done'])
    const elsewhere = join(user.root, 'elsewhere')
    await mkdir(elsewhere)
    const loose = await connect(user, ['--sandbox', 'off'])
    const id = await loose.start(task)
    await until('the request', () => user.model.requests.length === 1)
    await killServer(user, loose)

    const [strict, apart, serve] = await Promise.all([
      connect(user),
      connect(user, ['--root', elsewhere]),
      startServe(user),
    ])
    expect(await strict.call('wait', { id })).toMatchObject({ interrupted: { reason: 'paused' } })
    expect(await strict.call('resume', { id })).toMatchObject({ code: 'forbidden', field: 'sandbox' })
    expect(await apart.call('wait', { id })).toMatchObject({ code: 'forbidden', field: 'workspace' })
    expect((await apart.call('list')).runs.map(({ runId }) => runId)).not.toContain(id)
    expect(user.model.requests).toHaveLength(1)

    await connect(user, ['--sandbox', 'off'])
    expect((await serve.runWhen(id, 'complete')).response).toBe('Done')
  },
)
