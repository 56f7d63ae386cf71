// Drives the real opencode with no workflow, to time an answer. Its model is a scripted test double. It has an empty
// home and a clean environment, and its sandbox has only a loopback, which leads to that model.
import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, readlinkSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { built, call, calls } from '../support/harness.js'
import { AGENTS_BIN, needs } from '../support/programs.js'
import { modelForAgents } from '../support/scripted-model/outside-agents.js'

const { launchExecutor } = await built('adapters/executors/launch.js')
const { AgentSession } = await built('adapters/executors/session.js')

/** Longer than opencode's own server keeps an idle connection. */
const STALL_MS = 7000

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-opencode-')))
const cleanUps: (() => unknown)[] = []
afterAll(async () => {
  await Promise.all(cleanUps.map((cleanUp) => cleanUp()))
  rmSync(folder, { recursive: true, force: true })
})

function pidIn(root: string) {
  const pids = spawnSync('pgrep', ['-f', `^${AGENTS_BIN}/opencode acp`], { encoding: 'utf8' }).stdout
  const isOurs = (pid: string) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === root
    } catch {
      // Another test's agent has ended.
      return false
    }
  }
  return Number(pids.trim().split('\n').find(isOurs))
}

needs('bwrap', 'opencode').concurrent('an answer that reaches a stalled opencode is not lost', async () => {
  const [root, HOME] = ['work', 'user'].map((name) => join(folder, name))
  for (const path of [root, HOME]) mkdirSync(path)
  const model = await modelForAgents(({ turn }) => calls(call('__shell__', { command: `touch ${turn}` })))
  const PATH = `${AGENTS_BIN}:${process.env.PATH}`
  const env = { PATH, HOME, WAGGLE_HOME: join(folder, 'waggle'), ...model.envOf.opencode }
  const place = { workspace: { root, scratch: false }, home: join(folder, 'agent') }
  const session = new AgentSession(
    await launchExecutor({ executor: 'opencode', settings: {}, env, ...place }),
  )
  cleanUps.push(() => session.stop(), model.close)
  const limits = { signal: new AbortController().signal, silenceMs: 90_000 }
  await session.open(undefined, limits)
  session.prompt([{ type: 'text', text: 'Work' }])

  // It wakes to both the answer and the end of its idle connections, in an order that varies.
  for (let round = 0; round < 4; round++) {
    const request = await session.until(() => session.requests[0], limits)
    const pid = pidIn(root)
    process.kill(pid, 'SIGSTOP')
    request.answer(true)
    await sleep(STALL_MS)
    process.kill(pid, 'SIGCONT')
    await session.until(() => request.call.result, limits)
  }
  expect(readdirSync(root)).toEqual(['0', '1', '2', '3'])
})
