/** Runs the same command line in a background process, so that `--detach` needs no input checks of its own. */
import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdir, open, readFile, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { waggleHome } from '../../client/index.js'
import { messageOf, WaggleError } from '../../domain/errors.js'
import { LOG_VARIABLE, type Handoff } from './handoff.js'
import { EXIT, type CommandResult } from '../exit.js'

async function openLog(log: string) {
  try {
    await mkdir(dirname(log), { recursive: true, mode: 0o700 })
    return await open(log, 'ax', 0o600)
  } catch (error) {
    throw new WaggleError(
      `The log cannot be written (${messageOf(error)}). Set WAGGLE_HOME to a folder that you can write to.`,
      { code: 'setup' },
    )
  }
}

export async function detach(): Promise<CommandResult> {
  const name = `${new Date().toISOString().slice(0, 19).replaceAll(':', '')}-${randomBytes(3).toString('hex')}`
  const log = join(waggleHome(process.env), 'logs', `${name}.log`)
  const file = await openLog(log)
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    env: { ...process.env, [LOG_VARIABLE]: log },
    stdio: ['ignore', file.fd, file.fd, 'ipc'],
  })
  // Forward Ctrl-C to the background process until the run has started.
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal))
  const handoff = await new Promise<Handoff | undefined>((resolve, reject) => {
    child.once('message', (message) => resolve(message as Handoff))
    child.once('disconnect', () => resolve(undefined)).once('error', reject)
  }).finally(() => file.close())
  if (!handoff) {
    const error = `The background process ended before it had started the run. See ${log}.`
    return { json: { status: 'failed', error }, problem: `waggle: ${error}`, code: EXIT.failed }
  }
  process.stderr.write((await readFile(log)).subarray(0, handoff.logBytes))
  if (!handoff.keepsRunning) await rm(log)
  return handoff.report
}
