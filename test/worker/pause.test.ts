// The `pause` signal, sent by Temporal's own client to a run on a worker. The model is scripted.
import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ask, calls, delegate, harness, serveQueue, shell, until } from '../support/harness.js'

const { scenario, env, client } = await harness()
const taskQueue = `queue-${randomUUID()}`
const notified = join(scenario([]).workspace.root, 'notified')
const notify = `echo "$WAGGLE_RUN_ID $WAGGLE_RUN_EVENT" >> ${notified}`
afterAll(await serveQueue(taskQueue, { ...env, WAGGLE_NOTIFY: notify }))

const notificationsOf = (id: string) =>
  (existsSync(notified) ? readFileSync(notified, 'utf8') : '')
    .split('\n')
    .flatMap((line) => (line.startsWith(id) ? line.split(' ')[1] : []))

async function isAtRest(workflowId: string): Promise<boolean> {
  const { raw, status } = await client.workflow.getHandle(workflowId).describe()
  expect(status.name).toBe('RUNNING')
  if (raw.pendingWorkflowTask || raw.pendingActivities?.length) return false
  return (await Promise.all(raw.pendingChildren.map((child) => isAtRest(child.workflowId)))).every(Boolean)
}

async function start(script: Parameters<typeof scenario>[0], settings = {}) {
  const run = scenario(script)
  const args = [{ task: 'Go', workspace: run.workspace.root, ...settings }]
  await client.workflow.start('agentRun', { taskQueue, workflowId: run.id, args })
  const send = async (signal: string, payload = {}) => {
    const requestId = randomUUID()
    await run.handle.signal(signal, { ...payload, requestId })
    return until(async () => (await run.memo()).verdicts?.find((each) => each.requestId === requestId))
  }
  return { ...run, send }
}

const WAIT = shell('touch started; until [ -e go ]; do sleep 0.1; done; touch finished')

test.concurrent('the step under way finishes, no other starts, and resume goes on', async () => {
  const { id, workspace, requests, handle, memo, send } = await start([calls(WAIT), 'Done.'])
  await until(() => workspace.has('started'))
  expect(await send('pause')).toMatchObject({ accepted: true, message: 'Paused.' })
  expect(await send('pause')).toMatchObject({ accepted: true, message: 'The run was paused already.' })
  expect(await send('pause', { maxTurns: 3 })).toMatchObject({ accepted: false })
  workspace.write('go', '')
  await until(() => isAtRest(id))
  expect([workspace.has('finished'), requests.length]).toEqual([true, 1])
  expect(await memo()).toMatchObject({
    status: 'interrupted',
    interrupted: { reason: 'paused' },
    next: `waggle resume ${id}`,
  })

  await handle.signal('resume')
  expect(await handle.result()).toMatchObject({ status: 'complete', response: 'Done.' })
  await until(() => notificationsOf(id).includes('ended'))
  expect(notificationsOf(id)).toEqual(['ended'])
})

test.concurrent('a sub-agent pauses with its run', async () => {
  let release: (() => void) | undefined
  const { id, requests, handle, send } = await start([
    calls(delegate('explore', 'Look')),
    () => new Promise((resolve) => (release = () => resolve(calls(shell('ls'))))),
    'Seen.',
    'Done.',
  ])
  await until(() => release)
  await send('pause')
  const child = client.workflow.getHandle(`${id}/main/explore-1`)
  await until(async () =>
    (await child.fetchHistory()).events.some((event) => event.workflowExecutionSignaledEventAttributes),
  )
  release()
  await until(() => isAtRest(id))
  expect(requests).toHaveLength(2)

  await handle.signal('resume')
  expect(await handle.result()).toMatchObject({ status: 'complete', response: 'Done.' })
})

test.concurrent('a pause holds after an answer, and in a new history', async () => {
  const { id, requests, handle, memo, send } = await start([calls(ask('Sure?')), 'Done.'], {
    historyLimit: 60,
  })
  await until(async () => (await memo()).questions)
  await send('pause')
  expect(await memo()).toMatchObject({ status: 'needs_input', interrupted: { reason: 'paused' } })
  await send('askUser', { answer: 'Quite' })
  const { runId } = await handle.describe()
  await until(async () => (await send('pause')) && (await handle.describe()).runId !== runId)
  await until(() => isAtRest(id))
  expect(requests).toHaveLength(1)
  expect(await memo()).toMatchObject({ status: 'interrupted', interrupted: { reason: 'paused' } })

  await handle.signal('resume')
  expect(await handle.result()).toMatchObject({ status: 'complete' })
  expect(requests[1].last).toContain('Answer: Quite')
})

test.concurrent('a paused run can be cancelled', async () => {
  const { handle, memo, send } = await start([calls(ask('Sure?'))])
  await send('pause')
  await handle.cancel()
  await expect(handle.result()).rejects.toThrow('cancelled')
  expect((await memo()).interrupted).toMatchObject({ reason: 'cancelled' })
})
