// A run that parks for a passing cause wakes by itself. The model is scripted. An outage takes 15 s to park a run.
import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { executionsOf, writeProject } from '../growth/support.js'
import { calls, delegate, harness, serveQueue, shell, until } from '../support/harness.js'
import { kindOf, scriptedResearcher } from '../support/research-model.js'

const { hive, newHive, scenario, env, client } = await harness()
const taskQueue = `queue-${randomUUID()}`
const notified = join(scenario([]).workspace.root, 'notified')
afterAll(await serveQueue(taskQueue, { ...env, WAGGLE_NOTIFY: `cat >> ${notified}` }))

const notificationsOf = (id: string) =>
  (existsSync(notified) ? readFileSync(notified, 'utf8') : '')
    .split('\n')
    .flatMap((line) => (line.includes(`"${id}"`) ? JSON.parse(line) : []))

const DOWN = { status: 503 }
/** The five tries after which a step parks. */
const OUTAGE = Array(5).fill(DOWN)

async function start(script: Parameters<typeof scenario>[0], settings = {}, queue = taskQueue) {
  const run = scenario(script)
  const args = [{ task: 'Go', workspace: run.workspace.root, wakeDelay: 1, ...settings }]
  await client.workflow.start('agentRun', { taskQueue: queue, workflowId: run.id, args })
  const wakeAt = async () => Date.parse(await until(async () => (await run.memo()).wakeAt))
  return { ...run, wakeAt }
}

const sleepPast = (time: number) => sleep(Math.max(time - Date.now(), 0) + 2000)

describe('on a worker', () => {
  test.concurrent('the waits grow across continue-as-new, and at the bound a person is told', async () => {
    const { id, requests, handle, memo } = await start([...OUTAGE, DOWN, { status: 429 }, DOWN, 'Done.'], {
      maxWakes: 3,
      historyLimit: 20,
    })
    await until(() => notificationsOf(id).length === 2)
    expect(notificationsOf(id)).toMatchObject([
      { event: 'parked', reason: 'provider_unavailable', wakeAt: expect.any(String) },
      { event: 'parked', message: expect.stringContaining('woke 3 times') },
    ])
    await until(async () => (await memo()).interrupted?.wakes === 3)
    expect(await memo()).not.toHaveProperty('wakeAt')
    expect(requests).toHaveLength(8)
    for (const wake of [0, 1, 2])
      expect(requests[5 + wake].at - requests[4 + wake].at).toBeGreaterThanOrEqual(1000 * 2 ** wake)
    expect((await executionsOf(client, id)).length).toBeGreaterThan(2)

    await handle.signal('resume')
    expect(await handle.result()).toMatchObject({ response: 'Done.' })
  })

  test.concurrent('a step that succeeds starts the count afresh', async () => {
    const script = [...OUTAGE, calls(shell('echo ran >> log')), ...OUTAGE, 'Done.']
    const { handle, workspace } = await start(script, { maxWakes: 1 })
    expect(await handle.result()).toMatchObject({ response: 'Done.' })
    expect(workspace.read('log')).toBe('ran\n')
  })

  test.concurrent('a long Retry-After sets the time, and `resume` does not wait for it', async () => {
    const limited = { status: 429, headers: { 'retry-after': '7200' } }
    const { id, requests, handle, memo, wakeAt } = await start([...OUTAGE.slice(1), limited, 'Done.'])
    const at = await wakeAt()
    expect(at - Date.now()).toBeGreaterThan(7_000_000)
    const status = await hive.get(id).status()
    expect(status).toMatchObject({
      interrupted: { reason: 'rate_limit' },
      wakeAt: new Date(at).toISOString(),
    })

    await handle.signal('resume')
    expect(await handle.result()).toMatchObject({ response: 'Done.' })
    expect(requests).toHaveLength(6)
    expect(await memo()).not.toHaveProperty('wakeAt')
  })

  test.concurrent('a wake does not lift a pause', async () => {
    const { requests, handle, memo, wakeAt } = await start([...OUTAGE, 'Done.'], { wakeDelay: 8 })
    const at = await wakeAt()
    await handle.signal('pause')
    await sleepPast(at)
    expect(await memo()).toMatchObject({ interrupted: { reason: 'paused' } })
    expect(await memo()).not.toHaveProperty('wakeAt')
    expect(requests).toHaveLength(5)

    await handle.signal('resume')
    expect(await handle.result()).toMatchObject({ response: 'Done.' })
  })

  test.concurrent('a sub-agent wakes, and its sibling with another cause stays parked', async () => {
    const replies = {
      Go: [calls(delegate('explore', 'Outage'), delegate('explore', 'Refused')), 'Done.'],
      Outage: [...OUTAGE, 'Seen.'],
      Refused: [{ status: 401 }, 'Seen.'],
    }
    const { id, handle, memo } = await start(({ messages }) => {
      const first = messages.find(({ role }) => role === 'user').text
      return replies[/Outage|Refused/.exec(first)?.[0] ?? 'Go'].shift()
    })
    await until(() => replies.Outage.length === 0)
    await client.workflow.getHandle(`${id}/main/explore-1`).result()
    expect(await memo()).toMatchObject({ status: 'interrupted', interrupted: { reason: 'auth' } })
    expect(replies.Refused).toHaveLength(1)

    await handle.signal('resume')
    expect(await handle.result()).toMatchObject({ response: 'Done.' })
  })

  test.concurrent('a wake that falls due with no worker happens once, when a worker is back', async () => {
    const queue = `queue-${randomUUID()}`
    const stop = await serveQueue(queue, env)
    const { id, requests, handle, wakeAt } = await start([...OUTAGE, 'Done.'], { wakeDelay: 8 }, queue)
    const at = await wakeAt().finally(stop)
    await sleepPast(at)
    expect(requests).toHaveLength(5)
    expect((await hive.get(id).status()).wakeAt).toBeUndefined()

    const stopAgain = await serveQueue(queue, env)
    expect(await handle.result().finally(stopAgain)).toMatchObject({ response: 'Done.' })
    expect(requests).toHaveLength(6)
  })
})

describe('in the library', () => {
  test.concurrent("with `stay`, a project's session wakes, and a notice says when", async () => {
    const { at, workspace } = scenario([...OUTAGE, calls(shell('touch one')), 'Done.'])
    writeProject(workspace, ['one'], at.id)
    const notices: string[] = []
    const onEvent = (event) => event.type === 'notice' && notices.push(event.message)
    const result = await newHive().runProject({ ...at, stay: true, wakeDelay: 4, onEvent })
    expect(result).toMatchObject({ status: 'complete', project: { counts: { completed: 1 } } })
    expect(notices).toContainEqual(expect.stringMatching(/tries again by itself at \d{4}-/))
    expect(notices.join()).not.toContain('Waiting for')
  })

  test.concurrent('with `stay`, a research task wakes', async () => {
    const researcher = scriptedResearcher({})
    const outage = [...OUTAGE]
    const { id, workspace } = scenario(
      (request) => (kindOf(request) === 'task' && outage.pop()) || researcher(request),
    )
    workspace.write('notes/tides.md', 'The tide rises four metres.')
    const [notes, out] = ['notes', 'out'].map((name) => join(workspace.root, name))
    const reasons: string[] = []
    const onEvent = (event) => event.type === 'parked' && reasons.push(event.interrupted.reason)
    const result = await newHive().research(
      { brief: { goal: id, scope_items: [{ topic: 'How far does the tide rise?' }] } },
      { id, out, sources: [notes], depth: 'executive', yes: true, stay: true, wakeDelay: 1, onEvent },
    )
    expect([result.status, reasons]).toEqual(['complete', ['provider_unavailable']])
  })

  test.concurrent("a plain call returns, and its Hive's next run does not wake it", async () => {
    const own = newHive()
    const { id, at, requests } = scenario([...OUTAGE, 'Done.'])
    const result = await own.run('Go', { ...at, wakeDelay: 6 })
    expect(result).toMatchObject({ status: 'interrupted', interrupted: { reason: 'provider_unavailable' } })
    expect(result.wakeAt).toBeUndefined()

    const next = scenario([() => sleep(8000, 'Done.')])
    expect(await own.run('Go', next.at)).toMatchObject({ status: 'complete' })
    expect(requests).toHaveLength(5)
    expect(await own.resume(id)).toMatchObject({ response: 'Done.' })
  })

  test.concurrent('a run from `start` wakes while its process lives', async () => {
    const { id, workspace, handle } = scenario([...OUTAGE, 'Done.'])
    const run = await newHive().start({ kind: 'agentRun', id, task: 'Go', workspace, wakeDelay: 6 })
    expect(await run.wait()).toMatchObject({ status: 'interrupted', wakeAt: expect.any(String) })
    expect(await handle.result()).toMatchObject({ response: 'Done.' })
  })
})
