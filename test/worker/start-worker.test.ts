// `waggle-engine/worker`, driven by Temporal's own client. The models are scripted.
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { promisify } from 'node:util'
import { built, call, calls, delegate, harness, Hive, shell, until } from '../support/harness.js'

const { startWorker }: typeof import('../../src/worker.js') = await built('worker.js')
const { scenario, env, client } = await harness()
const newQueue = () => `queue-${randomUUID()}`

function recordingLogger() {
  const warnings: string[] = []
  const warn = (_: object, message: string) => void warnings.push(message)
  return { warnings, logger: { debug() {}, info() {}, warn, error: warn } }
}

test.concurrent('its tools, sub-agents, model, prompt and settings serve a run that names none', async () => {
  const taskQueue = newQueue()
  const { logger, warnings } = recordingLogger()
  const worker = await startWorker({
    taskQueue,
    env: { ...env, WAGGLE_MODEL: undefined },
    logger,
    llm: 'openai:from-the-config',
    systemPrompt: 'You are the shop assistant.',
    maxTurns: 2,
    tools: [
      { name: 'stock', description: 'Counts', parameters: {}, execute: () => ({ success: true, data: 7 }) },
    ],
    agents: [{ name: 'clerk', description: 'Files', systemPrompt: 'You file.' }],
    ...{ maxTruns: 3 },
  })
  try {
    const { pollers } = await client.workflowService.describeTaskQueue({
      namespace: worker.namespace,
      taskQueue: { name: taskQueue },
    })
    expect(pollers).not.toEqual([])
    expect(warnings).toContain('The worker has no option "maxTruns", and ignores it.')

    const start = ({ id, workspace }: ReturnType<typeof scenario>, settings = {}) =>
      client.workflow.start('agentRun', {
        taskQueue,
        workflowId: id,
        args: [{ task: 'Count', workspace: workspace.root, ...settings }],
      })
    const plain = scenario([calls(call('stock')), calls(delegate('clerk', 'File it')), 'Filed.'])
    await start(plain)
    expect(await until(async () => (await plain.memo()).interrupted)).toMatchObject({ reason: 'max_turns' })
    expect(plain.requests.map(({ model }) => model)).toEqual(Array(3).fill('from-the-config'))
    expect(plain.requests[0].system).toContain('You are the shop assistant.')
    expect(plain.requests[1].last).toBe('7')
    expect(plain.requests[2].system).toContain('You file.')

    const own = scenario(['Done.'])
    const run = await start(own, { model: 'openai:its-own', systemPrompt: 'You are brief.' })
    expect(await run.result()).toMatchObject({ status: 'complete' })
    expect(own.requests[0]).toMatchObject({ model: 'its-own', system: expect.not.stringContaining('shop') })
  } finally {
    await worker.stop()
  }
})

test.concurrent('stop() lets the step under way finish, and the process then exits by itself', async () => {
  const taskQueue = newQueue()
  const { id, workspace, handle } = scenario([
    calls(shell('touch started; until [ -e stopping ]; do sleep 0.1; done; touch finished')),
    'Done.',
  ])
  const script = `
    import { existsSync, writeFileSync } from 'node:fs'
    import { setTimeout as sleep } from 'node:timers/promises'
    import { startWorker } from 'waggle-engine/worker'
    const [taskQueue, root] = process.argv.slice(1)
    const worker = await startWorker({ taskQueue, grace: 600 })
    while (!existsSync(root + '/started')) await sleep(50)
    const stopped = worker.stop()
    writeFileSync(root + '/stopping', '')
    await stopped
    await worker.stop()
    console.log(existsSync(root + '/finished'))`
  await client.workflow.start('agentRun', {
    taskQueue,
    workflowId: id,
    args: [{ task: 'Wait', workspace: workspace.root }],
  })
  const args = ['--input-type=module', '-e', script, taskQueue, workspace.root]
  const { stdout } = await promisify(execFile)(process.execPath, args, { env })
  expect(stdout).toBe('true\n')
  await handle.terminate()
})

test.concurrent.each([
  [undefined, 'expected object'],
  [{ taskQueue: undefined }, 'taskQueue'],
  [{ taskQueue: 'a@b' }, 'taskQueue'],
  [{ host: 'no spaces' }, 'host'],
  [{ maxModelCalls: 0 }, 'maxModelCalls'],
  [{ grace: -1 }, 'grace'],
  [{ metrics: 'example.com:80' }, 'metrics'],
  [{ maxCost: -1 }, 'maxCost'],
  [{ tools: [{ name: 'x' }] }, 'tools.0'],
  [{ model: 'openai:a', llm: 'openai:b' }, 'model and llm are one setting'],
  [{ model: 'nobody:a' }, 'nobody'],
])('the config %j is refused', async (config, words) => {
  await expect(startWorker(config && { taskQueue: newQueue(), env, ...config })).rejects.toMatchObject({
    name: 'WaggleError',
    code: expect.any(String),
    message: expect.stringContaining(words),
  })
})

test.concurrent("a Hive takes the workflow's names for its settings", async () => {
  const { at, requests } = scenario([calls(shell('true'))])
  const result = await new Hive({ env, model: 'openai:named', maxTurns: 1 }).run('Go', at)
  expect(result.interrupted).toMatchObject({ reason: 'max_turns' })
  expect(requests.map(({ model }) => model)).toEqual(['named'])
})
