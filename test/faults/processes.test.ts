// Runs that are resumed twice, and processes that are suspended. The model is scripted.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { withLock } from '../../src/adapters/checkpoints/lock.js'
import { builtFile } from '../../src/adapters/fs/paths.js'
import { socketsOf } from '../../src/adapters/ipc/presence.js'
import { cli } from '../support/cli.js'
import { calls, harness, serveQueue, shell, until } from '../support/harness.js'
import { expectDoneOnce, KINDS, parked, repeated, startJob, worker, writeAll } from './support.js'

const { hive, newHive, scenario, env } = await harness()

test.concurrent('of two resumes at once, one serves and one follows, in each workflow', async () => {
  let isRefusing = true
  let followers = 0
  const jobs = KINDS.map((kind) => ({
    kind,
    ...scenario(async (request) =>
      isRefusing ? { status: 401 } : (await until(() => followers >= KINDS.length), worker(request)),
    ),
  }))
  const starter = newHive()
  for (const result of await Promise.all(jobs.map((job) => startJob(starter, job.kind, job))))
    expect(result).toMatchObject(parked('auth', /401/))
  isRefusing = false
  for (const { requests } of jobs) requests.length = 0

  const options = {
    onPlan: () => ({ decision: 'approve' as const }),
    onEvent: (event) => event.message?.includes('Following it') && followers++,
  }
  const resumes = [newHive(), newHive()].flatMap((each) => jobs.map(({ id }) => each.resume(id, options)))
  for (const result of await Promise.all(resumes)) expect(result).toMatchObject({ status: 'complete' })
  expect(followers).toBe(KINDS.length)
  for (const { kind, workspace, requests } of jobs) {
    expectDoneOnce(kind, workspace.root)
    expect(repeated(requests)).toEqual([])
  }
})

test.concurrent('a second worker waits for the command of a suspended one, and gets its result', async () => {
  const { id, workspace, requests, handle } = scenario([
    calls(shell('echo ran >> log; until [ -e go ]; do sleep 0.2; done; echo finished')),
    'Done.',
  ])
  const { start } = await cli([], env)
  const first = start(['run', 'Go', '--no-plan', '--id', id, '--workspace', workspace.root])
  await until(() => workspace.has('log'))
  first.child.kill('SIGSTOP')

  const notices = []
  const resumed = hive.resume(id, { onEvent: (event) => notices.push(event.message) })
  const told = (what: string) => until(() => notices.join().includes(`Process ${first.child.pid} ${what}`))
  await told('serves this run, and is suspended. Wake it')
  const stopSecond = await serveQueue((await handle.describe()).taskQueue, env)
  await told('is in the middle of a step')

  writeAll(workspace.root, { go: '' })
  first.child.kill('SIGCONT')
  expect(await resumed).toMatchObject({ status: 'complete' })
  expect(await first.ended).toMatchObject({ code: 0 })
  await stopSecond()
  expect(requests.map(({ last }) => last.trim())).toEqual(['Go', 'finished'])
  expectDoneOnce('agentRun', workspace.root)
})

test.concurrent('a suspended process keeps its lock and is named, and a killed one leaves none', async () => {
  const lock = join(scenario([]).workspace.root, 'lock')
  const script = `const { withLock } = await import(process.argv[1])
    await withLock(process.env, process.argv[2], () => new Promise(() => setInterval(() => {}, 1000)))`
  const args = ['--input-type=module', '-e', script, builtFile('adapters/checkpoints/lock.js'), lock]
  const holder = spawn(process.execPath, args, { env })
  try {
    await until(() => existsSync(lock) && readdirSync(lock).length > 0)
    holder.kill('SIGSTOP')
    await expect(withLock(env, lock, async () => 'mine')).rejects.toThrow(`kill -CONT ${holder.pid}`)
  } finally {
    holder.kill('SIGKILL')
  }
  await once(holder, 'exit')
  expect(socketsOf(env, lock)).toHaveLength(1)
  expect(await withLock(env, lock, async () => 'mine')).toBe('mine')
  expect([readdirSync(lock), socketsOf(env, lock)]).toEqual([[], []])
})
