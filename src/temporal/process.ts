import { execFile } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { z } from 'zod'
import { codeOf } from '../domain/errors.js'

/** Pids are reused, especially after a reboot, so `birth` (the start time) is needed to identify a process. */
export const ProcessId = z.object({ pid: z.int().min(2), birth: z.string() })
export type ProcessId = z.infer<typeof ProcessId>

const GRACE_MS = 5_000

export const run = promisify(execFile)

/** Undefined if no such process is running. */
export function startTimeOf(pid: number): Promise<string | undefined> {
  return process.platform === 'linux' ? startTimeFromProc(pid) : startTimeFromPs(pid)
}

export const isAlive = async ({ pid, birth }: ProcessId): Promise<boolean> =>
  (await startTimeOf(pid)) === birth

/** Ends a process group with SIGTERM, then with SIGKILL after a grace period. */
export async function terminate(leader: ProcessId): Promise<void> {
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    if (!(await isAlive(leader))) return
    try {
      process.kill(-leader.pid, signal)
    } catch (error) {
      if (codeOf(error) !== 'ESRCH') throw error
    }
    const deadline = Date.now() + GRACE_MS
    while (Date.now() < deadline && (await isAlive(leader))) await sleep(20)
  }
}

async function startTimeFromProc(pid: number): Promise<string | undefined> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ESRCH') throw error
  })
  if (!stat) return undefined
  // The fields of proc_pid_stat(5) that follow the program's name, which may hold spaces.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  const [state, threads, startTicks] = [fields[0], fields[17], fields[19]]
  // A zombie holds its ports and files until its last thread has gone.
  if (state === 'Z' && Number(threads) <= 1) return undefined
  const boot = await readFile('/proc/sys/kernel/random/boot_id', 'utf8')
  return [boot.trim(), startTicks].join(' ')
}

async function startTimeFromPs(pid: number): Promise<string | undefined> {
  try {
    const { stdout } = await run('/bin/ps', ['-o', 'state=', '-o', 'lstart=', '-p', String(pid)], {
      env: { TZ: 'UTC', LC_ALL: 'C' },
    })
    const [state, ...started] = stdout.trim().split(/\s+/)
    return state?.startsWith('Z') ? undefined : started.join(' ')
  } catch (error) {
    if (codeOf(error) === 1) return undefined
    throw error
  }
}
