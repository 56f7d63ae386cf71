import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import fc from 'fast-check'
import { Notifier } from '../../src/adapters/notify.js'
import { register, socketsOf } from '../../src/adapters/ipc/presence.js'
import { subscribe, Relay } from '../../src/adapters/ipc/event-socket.js'
import { redactor, streamRedactor } from '../../src/adapters/secrets.js'
import { startTimeOf } from '../../src/temporal/process.js'
import { notificationsBetween } from '../../src/domain/run/notifications.js'
import { temporalClient } from '../released/support.js'
import { ask, cli, shell, until } from '../support/cli.js'

const client = await temporalClient()
const home = mkdtempSync(join(tmpdir(), 'waggle-un-'))
const env = { PATH: process.env.PATH, WAGGLE_HOME: home }
const detached: number[] = []

afterAll(async () => {
  for (const pid of detached) if (await startTimeOf(pid)) process.kill(pid, 'SIGKILL')
  rmSync(home, { recursive: true, force: true })
})

test.concurrent('a detached run outlasts an outage by itself, and says when it tries again', async () => {
  const { id, json, start } = await cli([...Array(5).fill({ status: 503 }), 'Painted.'])
  const { pid, log } = await json('run', 'Paint', '--no-plan', '--id', id, '--detach')
  detached.push(pid)
  await until('the run to park', () => readFileSync(log, 'utf8').includes('tries again by itself at'))
  expect((await start(['show', id]).ended).stdout).toContain('tries again by itself at')
  await until('the background process to end', async () => !(await startTimeOf(pid)))
  expect(await json('show', id)).toMatchObject({ status: 'complete', response: 'Painted.' })
})

test.concurrent(
  'a detached run waits, is paused, resumes under a follower, and notifies of each event once',
  async () => {
    const { id, json, start, read, write, has } = await cli(
      [
        ask({ question: 'Which $(touch spliced) colour?' }),
        shell(
          'until [ -e go ]; do echo tick; sleep 0.1; done; printf hunter%s- 2; sleep 0.2; echo very-secret',
        ),
        'Painted.',
      ],
      { WAGGLE_NOTIFY: 'cat >> told', MY_TOKEN: 'hunter2-very-secret' },
    )
    const first = await json('run', 'Paint', '--no-plan', '--id', id, '--detach')
    detached.push(first.pid)
    expect(first).toMatchObject({ code: 0, runId: id, status: 'running', next: `waggle show ${id} --follow` })
    await until('the question', () => readFileSync(first.log, 'utf8').includes(`waggle answer ${id}`))

    expect(await json('pause', id)).toMatchObject({ code: 0, status: 'needs_input' })
    expect(await startTimeOf(first.pid)).toBeUndefined()

    const second = await json('answer', id, 'blue', '--detach')
    detached.push(second.pid)
    const follower = start(['show', id, '--follow'])
    let seen = ''
    follower.child.stderr.on('data', (chunk) => (seen += chunk))
    await until('the command that is under way', () => seen.includes('shell: until'))
    await write('go', '')

    const { code, stdout, stderr } = await follower.ended
    expect([code, stdout]).toEqual([0, expect.stringContaining('Painted.')])
    await until('the background process to end', async () => !(await startTimeOf(second.pid)))
    const log = readFileSync(second.log, 'utf8')
    expect(log).toContain('[MY_TOKEN hidden]')
    expect(log + stderr).not.toContain('hunter2')
    expect(
      (await read('told'))
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      { runId: id, event: 'question', message: 'Which $(touch spliced) colour?' },
      { runId: id, event: 'ended', status: 'complete' },
    ])
    expect(has('spliced')).toBe(false)
  },
)

test.concurrent('a pause of a detached run holds, though a `resume` follows it elsewhere', async () => {
  const { id, json, start, model } = await cli(() => ({ stall: true }))
  detached.push((await json('run', 'Paint', '--no-plan', '--id', id, '--detach')).pid)
  await until('the request', () => model.requests.length > 0)
  const follower = start(['resume', id])
  let seen = ''
  follower.child.stderr.on('data', (chunk) => (seen += chunk))
  await until('the follower', () => seen.includes('Following it'))

  expect(await json('pause', id)).toMatchObject({ code: 0, interrupted: { reason: 'paused' } })
  follower.child.kill('SIGTERM')
  await follower.ended
  const { memo } = await client.workflow.getHandle(id).describe()
  expect(memo.interrupted.reason).toBe('paused')
})

test.concurrent('--detach refuses bad input in the foreground', async () => {
  const { waggle } = await cli()
  expect(await waggle('run', 'Paint', '--workspace', 'nowhere', '--detach')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^waggle: .*nowhere.*\n$/),
  })
})

test('a stream hides what the whole text would, wherever it is cut', () => {
  const secrets = { A_KEY: 'abababab', B_KEY: 'ababababcd', C_KEY: 'cdcdcdcd-x' }
  const parts = fc.constantFrom(...Object.values(secrets).map((secret) => `${secret} `), 'abab ', 'cd ', '\n')
  fc.assert(
    fc.property(fc.array(parts), fc.integer({ min: 1, max: 12 }), (words, size) => {
      const text = words.join('')
      const stream = streamRedactor(secrets)
      const pieces = text.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? []
      expect(pieces.map((piece) => stream.push(piece)).join('') + stream.end()).toBe(redactor(secrets)(text))
    }),
    { seed: 1 },
  )
})

describe('the relay', () => {
  const text = (delta) => ({ step: 'step', event: { type: 'text', agent: 'main', delta } })
  async function worker(queue) {
    const relay = new Relay()
    const withdraw = await register(env, queue, relay.accept)
    return { relay, stop: () => [withdraw(), relay.close()] }
  }

  test('carries only the followed run, from one worker and then the next', async () => {
    const heard = []
    const stop = subscribe(env, { queue: 'handover', uid: 'mine', isMuted: () => false }, (message) =>
      heard.push(message),
    )
    const texts = () => heard.filter(({ type }) => type !== 'changed')
    for (const delta of ['first', 'second']) {
      const { relay, stop: leave } = await worker('handover')
      await until('the follower', () => (relay.send('mine', { type: 'changed' }), heard.length > 0))
      relay.send('other', text('not mine'))
      relay.send('mine', text(delta))
      await until('the text', () => texts().length > 0)
      leave()
      expect(texts()).toEqual([text(delta)])
      heard.length = 0
    }
    stop()
  })

  test('drops a follower that does not read', async () => {
    const { relay, stop } = await worker('stuck')
    const socket = connect(socketsOf(env, 'stuck')[0]).on('readable', () => undefined)
    socket.write('mine\n')
    await until('the follower', () => (relay.send('mine', { type: 'changed' }), socket.readableLength > 0))
    for (let sent = 0; sent < 100; sent++) {
      relay.send('mine', text('x'.repeat(100_000)))
      await nextTurn()
    }
    let bytes = 0
    for await (const chunk of socket) bytes += chunk.length
    stop()
    expect(bytes).toBeLessThan(3_000_000)
  })
})

describe('notifying', () => {
  const running = { uid: 'u', status: 'running' }
  const parked = {
    uid: 'u',
    status: 'interrupted',
    interrupted: { reason: 'auth', message: 'No key.' },
    next: 'go',
  }
  const review = { uid: 'u', status: 'needs_input', planHash: 'p' }

  async function notify(command, changes, limitMs?) {
    const warnings = []
    const notifier = new Notifier({ command, env, limitMs, warn: (message) => warnings.push(message) })
    for (const after of changes) {
      notifier.notify({ runId: 'r', kind: 'agentRun', execution: command }, running, after)
      await notifier.settled()
    }
    return warnings
  }

  test.each([
    [running, review, ['review']],
    [review, { ...review, lastRefusal: 'stale' }, []],
    [running, parked, ['parked']],
    [parked, running, []],
    [parked, { ...parked, next: undefined }, ['ended']],
    [running, { status: 'failed', error: 'No.' }, ['ended']],
  ])('notifications %#', (before, after, events) => {
    expect(notificationsBetween(before, after).map(({ event }) => event)).toEqual(events)
  })

  test('a repeated workflow task notifies once, and parking again after a resume notifies again', async () => {
    const again = { ...parked, verdicts: [{ accepted: true, message: 'Resumed.' }] }
    const command = 'echo "$WAGGLE_RUN_ID $WAGGLE_RUN_EVENT $WAGGLE_RUN_MESSAGE" >> "$WAGGLE_HOME/told"'
    expect(await notify(command, [parked, parked, again])).toEqual([])
    expect(readFileSync(join(home, 'told'), 'utf8')).toBe('r parked No key.\n'.repeat(2))
  })

  test('a command that fails or hangs is a warning', async () => {
    expect(await notify('exit 7', [review])).toEqual([expect.stringContaining('exit code 7')])
    expect(await notify('sleep 60', [review], 100)).toEqual([expect.stringContaining('stopped after 0.1 s')])
  })
})
