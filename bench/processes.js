import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { lastStart } from '../dist/temporal/record.js'

export const serverPid = async (env) => (await lastStart(join(env.WAGGLE_HOME, 'server'))).record.process.pid

/** From Linux's /proc, which counts in hundredths of a second. */
export async function cpuMs(pid) {
  const fields = (await readFile(`/proc/${pid}/stat`, 'utf8')).split(') ').at(-1).split(' ')
  return (Number(fields[11]) + Number(fields[12])) * 10
}

const WATCH_MS = 60_000

export async function percentOfCore(pid) {
  const before = await cpuMs(pid)
  await sleep(WATCH_MS)
  return (100 * ((await cpuMs(pid)) - before)) / WATCH_MS
}
