// What is settled before an outside agent starts, so none runs here. The model is a scripted test double.
import { dirname, join } from 'node:path'
import { executorOf } from '../../src/domain/project/files/brief-executor.js'
import { cli } from '../support/cli.js'
import { built, calls, harness, SILENT, until, writePlan } from '../support/harness.js'
import { projectIn, writes } from '../support/project.js'

const { hive, newHive, scenario, env, client } = await harness()
const { startWorker }: typeof import('../../src/worker.js') = await built('worker.js')

const [FIRST, SECOND, MISSING] = ['acp:cat', 'acp:cat -u', 'acp:no-such-agent']
const NO_MODEL = { WAGGLE_MODEL: undefined, WAGGLE_BASE_URL: undefined }
const BRIEF = '.ctx/sessions/phase-1/a/brief.md'
const PLANS = [calls(writePlan('Do it.')), 'Planned.']
const output = { type: 'object', properties: {} }
const saying = (text: string | RegExp) => ({
  message: typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text),
})

const stopped = (id: string) =>
  until(async () => {
    const run = await hive.get(id).status()
    return run.status !== 'running' && run
  })

async function worker(config: object) {
  const taskQueue = scenario([]).id
  const { stop } = await startWorker({ taskQueue, env, grace: 0, logger: SILENT, ...config })
  /** As a bare Temporal client starts it. */
  async function run(kind: string, input: object) {
    const workflowId = scenario([]).id
    await client.workflow.start(kind, { taskQueue, workflowId, args: [input] })
    return stopped(workflowId)
  }
  return { run, stop }
}

test.concurrent('the client and a worker refuse the same runs, before any model is called', async () => {
  const { root, requests, write } = projectIn(scenario, { a: writes('a') })
  write(BRIEF, `Executor: acp:touch ran\n`)
  write('notes.md', 'Bees dance.')
  const agent = { task: 'Go', workspace: root, executor: FIRST }
  const research = { question: 'Do bees dance?', out: join(root, 'out'), sources: { paths: [root] } }
  const cases: [string, object, string][] = [
    ['planAndExecute', { ...agent, executor: MISSING }, 'no-such-agent is not on the PATH'],
    ['project', { workspace: root, goal: 'Go', executor: [FIRST, MISSING] }, 'not on the PATH'],
    ['planAndExecute', { ...agent, maxCost: 1 }, 'maxCost (--max-cost) of 1 cannot be enforced'],
    ['project', { workspace: root, executor: ['waggle', FIRST], maxTokens: 9 }, 'cannot be enforced'],
    ['agentRun', { ...agent, output }, 'output schema'],
    ['agentRun', { ...agent, workspace: undefined }, 'needs a real folder'],
    ['agentRun', { ...agent, mode: 'plan' }, 'Planning is always done by'],
    ['research', { ...research, executor: FIRST }, 'Research is always done by'],
    ['project', { workspace: root, executor: FIRST }, "--executor acp:cat --executor 'acp:touch ran'"],
  ]
  const { run, stop } = await worker({})
  try {
    for (const [kind, input, text] of cases) {
      await expect(hive.start({ kind, ...input } as never)).rejects.toMatchObject(saying(text))
      expect(await run(kind, input)).toMatchObject({ status: 'failed', error: expect.stringContaining(text) })
    }
  } finally {
    await stop()
  }
  await expect(
    newHive({ env: { ...env, ...NO_MODEL } }).start({ kind: 'planAndExecute', ...agent }),
  ).rejects.toMatchObject(saying(/only executes, and Waggle plans.*No model is configured/))
  expect(requests).toEqual([])
})

test.concurrent("a worker's executors are its default and its ceiling, and its cap counts", async () => {
  const { workspace } = scenario((request) => PLANS[request.turn])
  const agent = { task: 'Go', workspace: workspace.root }
  const { run, stop } = await worker({ roots: [dirname(workspace.root)], executor: FIRST, maxTokens: 1e6 })
  try {
    expect((await run('agentRun', agent)).error).toContain('maxTokens (--max-tokens)')
    expect((await run('agentRun', { ...agent, executor: SECOND })).error).toContain(
      "start the process with --executor 'acp:cat -u'",
    )
    expect((await run('agentRun', { ...agent, executorEnv: ['HOME'] })).error).toContain(
      '--executor-env HOME',
    )
    const planned = await run('agentRun', { ...agent, mode: 'plan' })
    expect([planned.status, planned.executor]).toEqual(['complete', undefined])
  } finally {
    await stop()
  }
})

test.concurrent('a resume cannot add a cap, a missing agent, or one past the ceiling', async () => {
  const { id, at, workspace, handle, memo } = scenario(PLANS)
  const tool = { name: 'clock', description: 'Time', parameters: {}, execute: () => ({ success: true }) }
  const own = newHive({ tools: [tool] })
  expect(await own.planAndExecute('Go', { ...at, executor: FIRST })).toMatchObject({
    status: 'needs_input',
    executor: FIRST,
    notices: ["Only Waggle's own agent gets your custom tools. They do not reach acp:cat."],
  })
  await expect(own.resume(id, { maxTokens: 5 })).rejects.toMatchObject(saying('cannot be enforced'))
  await expect(own.resume(id, { executor: MISSING })).rejects.toMatchObject(saying('not on the PATH'))

  await own.get(id).resume()
  await handle.signal('resume', { maxCost: 5 })
  expect(await until(async () => (await memo()).lastRefusal)).toContain('cannot be enforced')
  await handle.signal('resume', { executor: SECOND })
  await until(async () => (await memo()).executor === SECOND)
  const bounded = newHive({ tools: [tool], roots: [workspace.root], executor: FIRST })
  await expect(bounded.get(id).review({ decision: 'approve' })).rejects.toMatchObject({ code: 'forbidden' })
  await own.cancel(id)
})

test.concurrent('a planner may choose among the enabled, and the review shows who executes', async () => {
  const plan = (executors: object) =>
    JSON.stringify({
      phases: [
        {
          name: 'All',
          sessions: ['a', 'b', 'c'].map((name) => ({ name, objective: name, executor: executors[name] })),
        },
      ],
    })
  const { at, workspace, requests } = scenario([
    plan({ a: SECOND, b: 'acp:touch ran' }),
    plan({ c: 'waggle' }),
  ])
  const reviews: string[] = []
  await hive.planProject('Build', {
    ...at,
    executor: [FIRST, SECOND],
    onPlan: ({ text }) =>
      reviews.push(text) === 1 ? { decision: 'revise', notes: 'Do c yourself' } : { decision: 'approve' },
  })
  expect(requests[0].system).toContain(JSON.stringify([FIRST, SECOND]))
  expect(reviews).toEqual([
    expect.stringContaining(`phase-1/a  ${SECOND}\nphase-1/b  ${FIRST}\nphase-1/c  ${FIRST}\n`),
    expect.stringContaining(`phase-1/a  ${SECOND}\nphase-1/b  ${FIRST}\nphase-1/c  waggle\n`),
  ])
  expect(executorOf(workspace.read(BRIEF))).toBe(SECOND)
})

test.concurrent("a workspace's config names no executor, and a follow-up keeps its run's", async () => {
  const { at, workspace, id } = scenario(['Done.', 'Done again.'])
  workspace.write('.hive/config.json', JSON.stringify({ executor: 'acp:touch ran', executorEnv: ['HOME'] }))
  const first = await hive.run('Go', at)
  expect(first.notices).toEqual([
    expect.stringMatching(/^Ignored "executor" .* may not choose a program/),
    expect.stringMatching(/^Ignored "executorEnv" /),
  ])
  const next = await newHive({ executor: FIRST }).continueRun(id, 'More')
  expect([next.response, next.executor]).toEqual(['Done again.', undefined])
})

test.concurrent('the command names an unknown executor, in a flag or in a brief', async () => {
  const { root, write, at } = projectIn(scenario, { a: writes('a') })
  write(BRIEF, '**Executor:** Cursor\n')
  const user = await cli([], env)
  expect(await user.json('project', 'validate', '--workspace', root)).toMatchObject({
    code: 0,
    warnings: expect.arrayContaining([
      expect.objectContaining({
        message: expect.stringMatching(/"Cursor" in the brief of phase-1\/a is unknown; give opencode/),
      }),
    ]),
  })
  await expect(hive.runProject({ ...at, executor: FIRST })).rejects.toThrow(/"Cursor" in the brief/)
  // A plan of an earlier release may have such a line.
  expect((await hive.runProject(at)).project.sessions).toMatchObject([{ status: 'completed' }])
  const { checks } = await user.json('doctor', '--executor', FIRST, '--executor', MISSING)
  expect(checks.filter(({ name }) => name === 'executor').map(({ ok }) => ok)).toEqual([true, false])
  expect(await user.json('run', 'Go', '--executor', 'cursor')).toMatchObject({
    code: 2,
    error: expect.stringContaining('is unknown; give opencode'),
  })
})

test.concurrent('the commands that follow an approval name the executor that the review showed', async () => {
  const plan = { phases: [{ name: 'All', sessions: [{ name: 'a', objective: 'a' }] }] }
  const { id, waggle } = await cli([JSON.stringify(plan)])
  await waggle('project', 'plan', 'Build', '--id', id, '--executor', FIRST)
  const { stdout, stderr } = await waggle('approve', id, '--resume')
  expect(stdout + stderr).toContain(`\`waggle project run --executor ${FIRST}\``)
  expect(stdout + stderr).toContain(`Next: waggle project next --executor ${FIRST}`)
})
