/** Runs the same command line in a background process, so that `--detach` needs no input checks of its own. */
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process'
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

/** Starts the process, given the command line and the options that `spawn` needs for it. */
type Start = (
  command: [string, ...string[]],
  options: Omit<SpawnOptions, 'stdio'> & { stdio: Stdio },
) => ChildProcess
type Stdio = ('ignore' | 'ipc' | 'pipe' | number)[]

/** Resolves with what the background process hands off. `log` is set if it goes on after that. */
export async function inBackground(start: Start): Promise<{ report: CommandResult; log?: string }> {
  const name = `${new Date().toISOString().slice(0, 19).replaceAll(':', '')}-${randomBytes(3).toString('hex')}`
  const log = join(waggleHome(process.env), 'logs', `${name}.log`)
  const file = await openLog(log)
  const child = start([process.execPath, ...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    env: { ...process.env, [LOG_VARIABLE]: log },
    stdio: ['ignore', file.fd, file.fd, 'ipc'],
  })
  const handoff = await new Promise<Handoff | undefined>((resolve, reject) => {
    child.once('message', (message) => resolve(message as Handoff))
    child.once('disconnect', () => resolve(undefined)).once('error', reject)
  }).finally(() => file.close())
  if (!handoff) {
    const error = `The background process ended before it had started its work. See ${log}.`
    return { report: { json: { status: 'failed', error }, problem: `waggle: ${error}`, code: EXIT.failed } }
  }
  process.stderr.write((await readFile(log)).subarray(0, handoff.logBytes))
  if (handoff.keepsRunning) return { report: handoff.report, log }
  await rm(log)
  return { report: handoff.report }
}

export async function detach(): Promise<CommandResult> {
  const { report } = await inBackground(([program, ...args], options) => {
    const child = spawn(program, args, options)
    // Forward Ctrl-C to the background process until the run has started.
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal))
    return child
  })
  return report
}
