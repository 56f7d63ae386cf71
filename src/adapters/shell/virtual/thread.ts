import { parentPort } from 'node:worker_threads'
import { Bash, getCommandNames, type CommandName } from './just-bash.js'
import { messageOf } from '../../../domain/errors.js'
import { OUTPUT_LIMIT_BYTES } from '../request.js'
import { explainingCommands, explainMissingProgram } from './explain-refusals.js'
import { gitCommand } from './git.js'
import { GuardedFs } from './guarded-fs.js'
import { searchCommands } from './search.js'
import type { Job, Outcome } from './threads.js'
import { PROGRAMS } from './view.js'

// Rely on the caller's time limit. A limit on iterations would also stop long but useful commands.
const UNLIMITED = Number.MAX_SAFE_INTEGER
const executionLimits = {
  maxCommandCount: UNLIMITED,
  maxLoopIterations: UNLIMITED,
  maxAwkIterations: UNLIMITED,
  maxWorkUnits: UNLIMITED,
  maxOutputSize: 4 * OUTPUT_LIMIT_BYTES,
}

// just-bash's `sort` collates by language and its `comm` by code, so together they gave wrong answers. This thread runs
// only the shell, and now has the order of the C locale throughout.
String.prototype.localeCompare = function (this: string, other: string) {
  return this < other ? -1 : Number(this > other)
}

// Pipes here do not stream, so `yes | head` would run until the time limit.
const commands = getCommandNames().filter((name) => name !== 'yes') as CommandName[]

async function interpret(job: Job): Promise<Outcome> {
  const fs = new GuardedFs(job)
  const cwd = job.workspace.scratch ? '/' : job.workspace.root
  const isReadOnly = job.access !== 'write'
  const bash = new Bash({
    fs,
    cwd,
    env: { ...job.env, PATH: PROGRAMS, PWD: cwd },
    executionLimits,
    commands,
    customCommands: [
      // Native programs see real paths, which a scratch workspace does not use.
      ...(job.workspace.scratch ? [] : [...searchCommands(fs, job), gitCommand(fs, job)]),
      ...(isReadOnly ? explainingCommands(fs) : []),
    ],
  })

  let output = ''
  let exitCode: number
  try {
    const result = await bash.exec(job.command, { rawScript: true }).finally(() => fs.savePlan())
    output = result.stdout + result.stderr
    exitCode = result.exitCode
    if (isReadOnly) explainMissingProgram(fs, output, exitCode)
  } catch (error) {
    // A refused redirection ends the script this way.
    if (!fs.refusals.has(messageOf(error))) output = `bash: ${messageOf(error)}\n`
    exitCode = 1
  }

  // `rm -f`, `2>/dev/null` and `|| true` would pass a refusal off as a success.
  const unreported = [...fs.refusals].filter((refusal) => !output.includes(refusal)).slice(0, 10)
  if (unreported.length > 0 && /[^\n]$/.test(output.slice(-1))) output += '\n'
  output += unreported.map((refusal) => `${refusal}\n`).join('')
  return { output: Buffer.from(output), exitCode: exitCode || (fs.refusals.size > 0 ? 1 : 0) }
}

parentPort?.on('message', (job: Job) => {
  void interpret(job).then((outcome) => parentPort?.postMessage(outcome))
})
