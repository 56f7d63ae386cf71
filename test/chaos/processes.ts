// Finds a trial's processes.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { codeOf } from '../../src/domain/errors.js'
import { serverFolder } from '../../src/temporal/home.js'
import { lastStart } from '../../src/temporal/record.js'

export function killIfThere(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL')
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error
  }
}

export async function serverPid(env: NodeJS.ProcessEnv): Promise<number | undefined> {
  const { record, running } = await lastStart(serverFolder(env))
  return running ? record?.process.pid : undefined
}

/** The processes that have the trial's folder in their arguments or their environment, as all that it starts do. */
export async function processesIn(folder: string): Promise<{ pid: number; command: string }[]> {
  const { stdout } = await promisify(execFile)('ps', ['axeww', '-o', 'pid=,command='], { maxBuffer: 2 ** 28 })
  return stdout
    .split('\n')
    .filter((line) => line.includes(`${folder}/`))
    .map((line) => ({
      pid: parseInt(line),
      command: line.replace(/^\s*\d+ /, '').replace(/ [A-Z_]+=.*/, ''),
    }))
}
