// `waggle serve` as a worker that stays. The model is a scripted test double.
import { readdir } from 'node:fs/promises'
import { Client, Connection } from '@temporalio/client'
import { ask, cli, shell, until, writePlan } from '../support/cli.js'
import { gate } from '../support/gate.js'
import { Hive } from '../support/harness.js'
import { inOwnHome, serving, startServe } from '../support/serve.js'

const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS })
const temporal = new Client({ connection })
afterAll(() => connection.close())

const signal = (id: string, name: string, payload?: unknown) =>
  temporal.workflow.getHandle(id).signal(name, payload)

const pendingSteps = async (id: string) =>
  (await temporal.workflow.getHandle(id).describe()).raw.pendingActivities

const question = ask({ question: 'Which one?' })
const stall = { text: 'Thinking', stall: true } as const

/** A model that asks each run one question, and then repeats the answer. A task with "stall" gets no first reply. */
function asking() {
  const seen: string[] = []
  const requestsWith = (word: string) => seen.filter((text) => text.includes(word)).length
  const script = (request) => {
    const text = request.last
    seen.push(text)
    if (text.includes('stall')) return requestsWith('stall') === 1 ? stall : { text: 'Went on' }
    return request.messages.at(-1).role === 'tool' ? { text } : question
  }
  return { script, requestsWith }
}

/** Returns once `serve` has had its chance at the earlier runs, since it has found and finished a later one. */
async function afterALook(user, server) {
  const { runId } = await new Hive({ env: user.env }).run('A later run')
  await signal(runId, 'askUser', 'yes')
  await server.runWhen(runId, 'complete')
}

describe('its own runs', () => {
  test.concurrent.each(['SIGKILL', 'SIGTERM'] as const)(
    'go on after %s, and repeat no step',
    async (kill) => {
      const user = await serving([shell('echo once >> log.txt'), stall, { text: 'Done' }])
      const id = await user.server.startRun({ kind: 'agentRun', task: 'Log', workspace: user.root })
      await until('the second request', () => user.model.requests.length === 2)
      const { code, stdout } = await user.server.stop(kill)
      if (kill === 'SIGTERM') expect([code, JSON.parse(stdout).token]).toEqual([0, user.server.token])

      const again = await startServe(user)
      expect(again.token).toBe(user.server.token)
      expect((await again.runWhen(id, 'complete')).response).toBe('Done')
      expect(await user.read('log.txt')).toBe('once\n')
    },
  )

  test.concurrent('go on when it is started again with another root', async () => {
    const user = await serving(asking().script)
    const id = await user.server.startRun({ kind: 'agentRun', task: 'stall', workspace: user.root })
    await until('the request', () => user.model.requests.length === 1)
    await user.server.stop('SIGKILL')
    const again = await startServe(user, ['--root', user.root, '--root', (await cli()).root])
    expect((await again.runWhen(id, 'complete')).response).toBe('Went on')
  })

  test.concurrent(
    'stay paused across a restart, even with a step under way, until they are resumed',
    async () => {
      const model = asking()
      const user = await serving(model.script)
      const id = await user.server.startRun({ kind: 'agentRun', task: 'stall', workspace: user.root })
      await until('the request', () => model.requestsWith('stall') === 1)
      await user.server.post(`/runs/${id}/pause`)
      await user.server.stop('SIGKILL')

      const again = await startServe(user)
      await until('the step to be handed back', async () => (await pendingSteps(id)).length === 0)
      expect((await again.get(`/runs/${id}`)).body.interrupted.reason).toBe('paused')
      expect(model.requestsWith('stall')).toBe(1)
      await again.post(`/runs/${id}/resume`)
      expect((await again.runWhen(id, 'complete')).response).toBe('Went on')
    },
  )

  test.concurrent('stay paused if a terminal took one over, and was interrupted', async () => {
    const user = await serving([stall, stall, question, { text: 'Done' }])
    const id = await user.server.startRun({ kind: 'agentRun', task: 'Work', workspace: user.root })
    await until('the request', () => user.model.requests.length === 1)
    await user.server.stop()
    const terminal = user.start(['resume', id])
    await until('the terminal to work', () => user.model.requests.length === 2)
    terminal.child.kill('SIGINT')
    await terminal.ended

    const again = await startServe(user)
    await afterALook(user, again)
    expect((await again.get(`/runs/${id}`)).body.interrupted.reason).toBe('paused')
    expect(user.model.requests).toHaveLength(4)
  })
})

describe('runs that another process left', () => {
  test.concurrent('go on at a signal from any client, sent before it starts or after', async () => {
    const user = await inOwnHome(asking().script)
    const hive = new Hive({ env: user.env })
    const [early, late, last] = [await hive.run('Early'), await hive.run('Late'), await hive.run('Last')]
    await signal(early.runId, 'askUser', 'the first')
    const server = await startServe(user)
    expect((await server.runWhen(early.runId, 'complete')).response).toContain('the first')
    await afterALook(user, server)
    await signal(late.runId, 'askUser', { answer: 'the second' })
    expect((await server.runWhen(late.runId, 'complete')).response).toContain('the second')
    await temporal.workflow.getHandle(last.runId).cancel()
    expect((await server.runWhen(last.runId, ({ open }) => !open)).interrupted.reason).toBe('cancelled')
  })

  test.concurrent(
    'go on after a command that only records the decision, and outlive a kill too',
    async () => {
      const user = await serving([writePlan('# Plan\nDo it.'), { text: 'Planned' }, stall, { text: 'Done' }])
      expect((await user.start(['run', 'Work', '--id', user.id]).ended).code).toBe(3)
      await user.start(['approve', user.id]).ended
      await until('the work to start', () => user.model.requests.length === 3)
      await user.server.stop('SIGKILL')
      expect((await (await startServe(user)).runWhen(user.id, 'complete')).response).toBe('Done')
    },
  )

  test.concurrent('go on at a signal once the worker of their shared queue has stopped', async () => {
    const user = await serving(asking().script)
    const queue = ['--task-queue', `queue-${user.id}`]
    const worker = user.start(['worker', ...queue])
    // A client waits only five seconds for a worker.
    let said = ''
    worker.child.stderr.on('data', (text) => (said += text))
    await until('the worker to serve', () => said.includes('Serving'))
    const asked = await user.start(['execute', 'Ask', '--id', user.id, ...queue]).ended
    expect(asked.stdout).toContain('Next: waggle answer')
    expect(asked.code).toBe(3)
    await user.server.runWhen(user.id, 'needs_input')
    worker.child.kill()
    await worker.ended
    await signal(user.id, 'askUser', 'this one')
    expect((await user.server.runWhen(user.id, 'complete')).response).toContain('this one')
  })

  test.concurrent('go on at a resume signal once parked', async () => {
    const user = await serving([{ status: 400, errorMessage: 'No' }, { text: 'Done' }])
    const { runId, status } = await new Hive({ env: user.env }).run('Work')
    expect(status).toBe('interrupted')
    await signal(runId, 'resume')
    expect((await user.server.runWhen(runId, 'complete')).response).toBe('Done')
  })

  test.concurrent('are left alone after Ctrl-C, even with a note', async () => {
    const model = asking()
    const user = await serving(model.script)
    const terminal = user.start(['execute', 'stall', '--id', user.id])
    await until('the request', () => model.requestsWith('stall') === 1)
    terminal.child.kill('SIGINT')
    await terminal.ended
    await signal(user.id, 'askUser', 'A note')
    await afterALook(user, user.server)
    expect((await user.server.get(`/runs/${user.id}`)).body.interrupted.reason).toBe('paused')
    expect(model.requestsWith('stall')).toBe(1)
  })

  test.concurrent('do not take along a paused run of the same script', async () => {
    const model = asking()
    const finish = gate()
    const user = await serving(async (request) => {
      if (request.messages.at(-1).role === 'tool') await finish.opened
      return model.script(request)
    })
    const hive = new Hive({ env: user.env })
    const waiting = await hive.run('Ask')
    const paused = await hive.start({ kind: 'agentRun', task: 'stall' })
    await until('the request', () => model.requestsWith('stall') === 1)
    await hive.close()

    await signal(waiting.runId, 'askUser', 'yes')
    const memo = async () => (await temporal.workflow.getHandle(paused.id).describe()).memo
    await until('the other run to be parked', async () => (await memo()).interrupted?.reason === 'paused')
    expect(model.requestsWith('stall')).toBe(1)
    await signal(paused.id, 'resume')
    expect((await user.server.runWhen(paused.id, 'complete')).response).toBe('Went on')
    finish.open()
    await user.server.runWhen(waiting.runId, 'complete')
  })

  test.concurrent('stay paused if they are paused after it took them up', async () => {
    const user = await serving([question, stall, question, { text: 'Later' }, { text: 'Done' }])
    const { runId } = await new Hive({ env: user.env }).run('Work')
    await user.server.post(`/runs/${runId}/answer`, { answer: 'yes' })
    await until('the request', () => user.model.requests.length === 2)
    await user.server.post(`/runs/${runId}/pause`)
    await until('the step to be handed back', async () => (await pendingSteps(runId)).length === 0)
    await afterALook(user, user.server)
    expect(user.model.requests).toHaveLength(4)
    await user.server.post(`/runs/${runId}/resume`)
    expect((await user.server.runWhen(runId, 'complete')).response).toBe('Done')
  })

  test.concurrent('go on if a command was first to see a signal, to its own run or another', async () => {
    const user = await inOwnHome(asking().script)
    const hive = new Hive({ env: user.env })
    const ids = [(await hive.run('One')).runId, (await hive.run('Two')).runId]
    for (const id of ids) await signal(id, 'askUser', 'from elsewhere')
    expect((await user.start(['answer', ids[0], 'late', '--question', 'q1']).ended).code).toBe(2)
    const server = await startServe(user)
    for (const id of ids) expect((await server.runWhen(id, 'complete')).response).toContain('from elsewhere')
  })

  test.concurrent('go on at a signal that follows a note', async () => {
    const user = await serving([{ status: 400 }, { status: 400 }, question, 'Later', 'Read', 'Done'])
    const hive = new Hive({ env: user.env })
    const [{ runId }] = [await hive.run('One'), await hive.run('Two')]
    await signal(runId, 'askUser', 'A note')
    await afterALook(user, user.server)
    await signal(runId, 'resume')
    await user.server.runWhen(runId, 'complete')
  })

  test.concurrent('do not hold up the next run of a script that is still there', async () => {
    const model = asking()
    const user = await serving((request) => {
      if (!request.messages[0].text.includes('Count')) return model.script(request)
      return request.turn < 10 ? shell(`echo ${request.turn}`) : 'Counted'
    })
    const hive = new Hive({ env: user.env })
    const { runId } = await hive.run('Ask')
    await user.server.post(`/runs/${runId}/answer`, { answer: 'stall' })
    await until('the request', () => model.requestsWith('stall') === 1)
    const counting = await hive.start({ kind: 'agentRun', task: 'Count' })
    expect(await counting.wait()).toMatchObject({ status: 'complete', response: 'Counted' })
    await hive.get(runId).cancel()
  })

  test.concurrent('are not served outside its roots, or without their tools', async () => {
    const model = asking()
    const user = await serving(model.script)
    const tool = { name: 'own', description: 'A tool of the script', parameters: {}, execute: () => 'ok' }
    const outside = await new Hive({ env: user.env }).run('Outside', {
      workspace: { root: (await cli()).root },
    })
    const lacking = await new Hive({ env: user.env, tools: [tool] }).run('Lacking')
    let said = ''
    user.server.child.stderr.on('data', (chunk) => (said += chunk))
    for (const { runId } of [outside, lacking]) await signal(runId, 'askUser', 'unheard')
    await until('the reason', () => new RegExp(`${lacking.runId} is not served.*the tool own`).test(said))
    await afterALook(user, user.server)
    expect(model.requestsWith('unheard')).toBe(0)
  })
})

test.concurrent('a Temporal Schedule starts research on its queue, each time in a new folder', async () => {
  const user = await inOwnHome([])
  await user.write('bees.md', '# Bees\n\nHoney bees dance to tell each other where the flowers are.\n')
  const server = await startServe(user, [], {
    WAGGLE_MODEL: undefined,
    WAGGLE_BASE_URL: undefined,
    WAGGLE_API_KEY: undefined,
  })
  const out = `${user.root}/weekly`
  const input = {
    question: 'Why do honey bees dance?',
    sources: { paths: [`${user.root}/bees.md`] },
    out,
    subfolder: true,
    yes: true,
  }
  const { taskQueue } = (await server.get('/server')).body
  const schedule = await temporal.schedule.create({
    scheduleId: user.id,
    spec: { intervals: [{ every: '2 seconds' }] },
    state: { remainingActions: 2 },
    action: {
      type: 'startWorkflow',
      workflowType: 'research',
      workflowId: user.id,
      taskQueue,
      args: [input],
    },
  })
  const finished = async () => (await server.get('/runs?status=complete')).body.runs
  await until('two runs', async () => (await finished()).length === 2)
  await schedule.delete()
  for (const { runId } of await finished())
    expect((await server.get(`/runs/${runId}`)).body.page).toBe(
      `${server.url}/#/runs/${encodeURIComponent(runId)}`,
    )
  const folders = await readdir(out)
  expect(folders).toHaveLength(2)
  for (const folder of folders)
    expect(await user.read(`weekly/${folder}/output/report.md`)).toContain('where the flowers are')
})

test.concurrent('a memo and a notification link to the page, with no token', async () => {
  const user = await inOwnHome(asking().script)
  const log = `${user.root}/notified`
  const server = await startServe(user, [], {
    WAGGLE_NOTIFY: `echo "$WAGGLE_RUN_PAGE" > ${log}.new; mv ${log}.new ${log}`,
  })
  const id = await server.startRun({ kind: 'agentRun', task: 'Ask', id: `${user.id} #1` })
  const page = `${server.url}/#/runs/${user.id}%20%231`
  expect((await server.runWhen(id, 'needs_input')).page).toBe(page)
  expect((await temporal.workflow.getHandle(id).describe()).memo.page).toBe(page)
  await until('the notification', () => user.has('notified'))
  expect(await user.read('notified')).toBe(`${page}\n`)
})

test.concurrent('as a client of a cluster, it leaves every step to the workers', async () => {
  const queue = `queue-${Date.now()}`
  const user = await serving(asking().script, ['--task-queue', queue])
  const { server } = user
  const id = await server.startRun({ kind: 'agentRun', task: 'Ask', workspace: user.root })
  expect((await server.get(`/runs/${id}`)).body.interrupted.message).toContain(
    `No worker polls the queue ${queue}`,
  )
  user.start(['worker', '--task-queue', queue])
  const { questions, page } = await server.runWhen(id, 'needs_input')
  expect(page).toBe(`${server.url}/#/runs/${id}`)
  await server.post(`/runs/${id}/answer`, { answer: 'this', questionId: questions[0].id })
  expect((await server.runWhen(id, 'complete')).response).toContain('this')
})

test.concurrent('`down` stops it, with the embedded server', async () => {
  const user = await cli()
  const home = await user.ownHome()
  const server = await startServe(user, [], home)
  await user.start(['down'], home).ended
  expect((await server.ended).code).toBe(0)
})
