import { readFileSync, writeFileSync } from 'node:fs'
import { openStore } from '../../src/adapters/store/store.js'
import { OWN_QUEUE } from '../../src/domain/run/hosts.js'
import {
  ask,
  call,
  calls,
  delegate,
  harness,
  resultsIn,
  shell,
  until,
  writePlan,
} from '../support/harness.js'

const { hive, newHive, scenario, client, env } = await harness()

const log = calls(shell('echo ran >> log'))
const parked = (reason: string, message: string | RegExp) => ({
  status: 'interrupted',
  interrupted: { reason, message: expect.stringMatching(message) },
})

test.concurrent('a provider that is down is tried five times at most, and the run then parks', async () => {
  const { at, requests } = scenario(() => ({ status: 503 }))
  expect(await hive.run('Go', at)).toMatchObject(parked('provider_unavailable', /503/))
  expect(requests).toHaveLength(5)
})

test.concurrent.each([
  [401, 'auth', /valid key/],
  [400, 'bad_request', /HTTP 400/],
])('HTTP %i is asked for once, and `resume` repeats nothing', async (status, reason, message) => {
  const { id, at, workspace, requests } = scenario([log, { status }, 'Done.'])
  expect(await hive.run('Go', at)).toMatchObject({ ...parked(reason, message), next: `waggle resume ${id}` })
  expect(requests).toHaveLength(2)
  expect(await hive.resume(id, { model: 'openai-compatible:other' })).toMatchObject({ response: 'Done.' })
  expect(requests[2]).toMatchObject({ model: 'other', messages: requests[1].messages })
  expect(workspace.read('log')).toBe('ran\n')
})

test.concurrent('HTTP 429 is not retried before Retry-After', async () => {
  const { at, requests } = scenario([{ status: 429, headers: { 'retry-after': '3' } }, 'Done.'])
  expect(await hive.run('Go', at)).toMatchObject({ status: 'complete' })
  expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(3000)
})

test.concurrent('HTTP 503 twice still completes the run', async () => {
  const { at } = scenario([{ status: 503 }, { status: 503 }, 'Done.'])
  expect(await hive.run('Go', at)).toMatchObject({ response: 'Done.', usage: { modelCalls: 1 } })
})

test.concurrent('a failure in a child parks the whole run, and `resume` wakes that child', async () => {
  const { id, at, requests } = scenario([
    calls(delegate('explore', 'Look')),
    { status: 401 },
    'Seen.',
    'Done.',
  ])
  expect(await hive.run('Go', at)).toMatchObject(parked('auth', /401/))
  expect(await hive.resume(id, { model: 'openai-compatible:other' })).toMatchObject({ response: 'Done.' })
  expect(requests[2]).toMatchObject({ model: 'other', last: 'Look' })
  expect(requests[3].last).toBe('Seen.')
})

test.concurrent('empty or cut replies park the run, which is never called done', async () => {
  const { id, at } = scenario(['', { text: 'Half of', finish: 'length' }, ' ', 'Done.'])
  expect(await hive.run('Go', at)).toMatchObject(parked('no_reply', /3 empty, cut or unreadable replies/))
  expect(await hive.resume(id)).toMatchObject({ status: 'complete', response: 'Done.' })
})

test.concurrent('a run parks at its limit of turns, until that is raised', async () => {
  const { id, at, workspace, requests } = scenario([log, log, log, 'Done.'])
  const own = newHive({ maxIterations: 2 })
  const stopped = { ...parked('max_turns', /2 turns/), next: `waggle resume ${id} --max-turns 52` }
  expect(await own.run('Go', at)).toMatchObject(stopped)
  expect(await own.resume(id)).toMatchObject(stopped)
  expect(requests).toHaveLength(2)
  expect(await hive.resume(id, { maxTurns: 4 })).toMatchObject({ status: 'complete' })
  expect(workspace.read('log')).toBe('ran\n'.repeat(3))
})

test.concurrent('a run that stops between two records of its agent shows and counts every turn', async () => {
  const { at } = scenario(({ turn }) => calls(shell(`echo ${turn}`)))
  const { toolCalls, usage } = await newHive({ maxIterations: 13 }).run('Go', at)
  expect(toolCalls.map(({ output }) => Number(output))).toEqual([...Array(13).keys()])
  expect(usage.modelCalls).toBe(13)
})

test.concurrent('a pause in a command leaves it run once, and the model is told', async () => {
  const { id, at, workspace, requests } = scenario([calls(shell('echo ran >> log; sleep 60')), 'Done.'])
  const pause = new AbortController()
  const running = newHive().run('Go', { ...at, pause: pause.signal })
  await until(() => workspace.has('log'))
  pause.abort()
  expect(await running).toMatchObject(parked('paused', /Nothing is lost/))
  expect(await hive.resume(id)).toMatchObject({ status: 'complete' })
  expect(requests[1].last).toContain('stopped midway')
  expect(workspace.read('log')).toBe('ran\n')
})

test.concurrent('a reply that a pause cuts is asked for again, and not accepted', async () => {
  const pause = new AbortController()
  const { id, at, requests } = scenario([() => (pause.abort(), { text: 'Half', stall: true }), 'Whole.'])
  expect(await newHive().run('Go', { ...at, pause: pause.signal })).toMatchObject(parked('paused', /paused/))
  expect(await hive.resume(id)).toMatchObject({ response: 'Whole.' })
  expect(requests[1].body).toBe(requests[0].body)
})

test.concurrent(
  'continue-as-new keeps questions, notes, tasks, children, the plan and the memo',
  async () => {
    const list = calls(shell('ls'))
    const { id, at, workspace, requests, handle, memo } = scenario([
      calls(shell('ls'), ask('First?')),
      calls(writePlan('Plan'), delegate('explore', 'Look')),
      ...[list, list],
      // The reply waits for the signal, so that the note is there before the parent's next turn.
      () => handle.signal('askUser', 'A note').then(() => 'Seen.'),
      'Planned.',
      calls(call('TaskCreate', { subject: 'Log' }), shell('echo ran >> log'), ask('Second?')),
      calls(call('TaskList'), delegate('explore', 'Look again')),
      'Seen again.',
      'Done.',
    ])
    const runIds = new Set()
    const own = newHive({ historyLimit: 20 })
    const result = await own.planAndExecute('Go', {
      ...at,
      onPlan: () => ({ decision: 'approve' }),
      onQuestion: async ({ id: questionId }) => {
        runIds.add((await handle.describe()).runId)
        return `To ${questionId}`
      },
    })
    expect(result).toMatchObject({ response: 'Done.', plan: { text: 'Plan\n' }, usage: { modelCalls: 10 } })
    expect(runIds.size).toBe(2)
    expect(requests[6].last).toContain('Answer: To q1')
    expect(resultsIn(requests[7]).at(-1)).toContain('Answer: To q2')
    expect(resultsIn(requests[9])).toEqual(['#1 [pending] Log', 'Seen again.'])
    expect(requests[5].body.match(/A note from the user:\\nA note/g)).toHaveLength(1)
    expect(workspace.read('log')).toBe('ran\n')
    expect(await memo()).toMatchObject({ workspace: workspace.root, needs: { tools: [] } })
    expect((await handle.describe()).searchAttributes).toMatchObject({ WaggleStatus: ['complete'] })
    const { events } = await client.workflow.getHandle(`${id}/plan/explore-1`).fetchHistory()
    expect(events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId).not.toBe('')
  },
)

test.concurrent('a planner is reminded only once, though it continues as new', async () => {
  const { id, at, requests } = scenario([
    { status: 401 },
    'No plan.',
    calls(shell('ls'), shell('ls')),
    'Still none.',
  ])
  await hive.run('Plan', { ...at, mode: 'plan' })
  expect(await hive.resume(id, { historyLimit: 20 })).toMatchObject({ status: 'failed' })
  expect(requests).toHaveLength(4)
})

test.concurrent('the fullest task list, made in one reply, fits in history', async () => {
  const create = call('TaskCreate', { subject: 'Step', description: 'x'.repeat(2000) })
  const { at } = scenario([calls(...Array(101).fill(create)), 'Done.'])
  const { tasks, toolCalls } = await hive.run('Go', at)
  expect(tasks).toHaveLength(100)
  expect(toolCalls.at(-1).output).toContain('full')
})

test.concurrent('stored data of a newer format parks the run, and is left as it is', async () => {
  const { id, at, memo } = scenario([calls(ask('Ready?')), 'Done.'])
  await hive.run('Go', at)
  const { blobs } = openStore(env)
  const specs = `runs/${(await memo()).uid}/specs`
  const file = blobs.locate(`${specs}/${(await blobs.list(specs))[0]}`)
  const stored = readFileSync(file, 'utf8')
  const newer = JSON.stringify({ ...JSON.parse(stored), format: 2 })
  writeFileSync(file, newer)
  const result = await hive.resume(id, { onQuestion: () => 'Yes' })
  expect(result).toMatchObject(parked('store', /newer format 2\. Upgrade/))
  expect(readFileSync(file, 'utf8')).toBe(newer)

  writeFileSync(file, stored)
  expect(await hive.resume(id)).toMatchObject({ response: 'Done.' })
})

test.concurrent('bad input from a bare Temporal client fails the run, and the memo says why', async () => {
  const { id } = scenario([])
  const taskQueue = OWN_QUEUE + id
  await client.workflow.start('planAndExecute', { workflowId: id, taskQueue, args: [{ task: ' ' }] })
  expect(await hive.resume(id)).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('task: is empty'),
  })
})
