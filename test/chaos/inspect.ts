// What must hold whenever a run has ended, however it did.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { isTempFile } from '../../src/adapters/fs/temp-files.js'
import type { Stored } from './disk.js'
import type { Result } from './person.js'
import { killIfThere, processesIn, serverPid } from './processes.js'
import type { Run } from './scenario.js'
import type { Trial } from './trial.js'

/** A process that was told to end may need a moment. */
const GRACE_MS = 3000

const checksOf = ({ start }: Run): string[] =>
  Array.isArray(start) ? start.filter((_, at) => start[at - 1] === '--check') : (start.check ?? [])

/** Runs the checks of whatever is called verified, with no code of Waggle's, in a copy of the files. */
async function checkVerified(trial: Trial, run: Run, { verified, project }: Result): Promise<void> {
  const sessions = (project?.sessions ?? []).filter((session) => session.verified)
  const checks = [
    ...(verified ? checksOf(run) : []),
    ...sessions.map(({ key }) => trial.scenario.checks?.[key.replace(/.*\//, '')] ?? `! : ${key}`),
  ]
  if (checks.length === 0) return
  const cwd = join(trial.setup.folder, 'checked')
  await cp(trial.root, cwd, { recursive: true })
  for (const check of checks) {
    const [code] = await once(spawn('bash', ['-ec', check], { cwd, stdio: 'ignore' }), 'exit')
    if (code !== 0) trial.complain('falselyVerified', check)
  }
  await rm(cwd, { recursive: true })
}

export async function checkNothingLeft(trial: Trial): Promise<void> {
  const server = await serverPid(trial.env)
  const strays = async () => (await processesIn(trial.setup.folder)).filter(({ pid }) => pid !== server)
  const deadline = Date.now() + GRACE_MS
  let left = await strays()
  for (; left.length > 0 && Date.now() < deadline; left = await strays()) await sleep(250)
  for (const { pid, command } of left) {
    trial.complain('leftBehind', `the process ${command.slice(0, 100)}`)
    killIfThere(pid)
  }
  for (const path of Object.keys(await trial.readFiles()).filter(isTempFile))
    trial.complain('leftBehind', path)
}

/** A landing's files are all there or none is, and the plan and the result say which. */
export async function checkLandings(trial: Trial, { lands = {} }: Run, result?: Result): Promise<void> {
  const files = await trial.readFiles()
  for (const [name, paths] of Object.entries(lands)) {
    const there = paths.filter((path) => path in files)
    const isDone = files['.ctx/plan.md']?.includes(`| ${name} | completed |`) ?? result?.landed ?? false
    if (there.length !== (isDone ? paths.length : 0))
      trial.complain('halfLanded', `${name} is ${isDone ? '' : 'not '}done, with [${there.join(', ')}]`)
  }
}

export const storedSince = ({ account }: Trial, before: Stored[]): Stored[] =>
  (account.stored.at(-1) ?? []).filter(({ file }) => before.every((earlier) => earlier.file !== file))

function checkCallsShown(trial: Trial, { toolCalls }: Result, before: Stored[]): void {
  const shown = toolCalls.map(({ output }) => output)
  for (const { result } of storedSince(trial, before)) {
    if (shown.includes(result)) shown.splice(shown.indexOf(result), 1)
    else if (result !== undefined) trial.complain('lost', `the result lacks the call that gave ${result}`)
  }
}

/** `before` is what the store held before the run. */
export async function inspect(trial: Trial, run: Run, result: Result, before: Stored[]): Promise<void> {
  await checkNothingLeft(trial)
  await checkVerified(trial, run, result)
  await checkLandings(trial, run, result)
  checkCallsShown(trial, result, before)
}
