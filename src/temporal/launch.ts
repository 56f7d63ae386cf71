import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { rename } from 'node:fs/promises'
import { join } from 'node:path'
import { readIfPresent, unlessMissing } from '../adapters/fs/atomic.js'
import type { Env } from '../adapters/secrets.js'
import { SEARCH_ATTRIBUTES } from './attributes.js'
import { choosePorts, LOOPBACK, type Ports } from './ports.js'
import { startTimeOf } from './process.js'
import { claim, type ServerRecord } from './record.js'

const DATABASE = 'temporal.db'
export const LOG = 'server.log'

const TUNING = {
  // The default of 20 polls a second makes a turn several times slower.
  'history.transferProcessorMaxPollRPS': 1000,
  // A delete waits for this queue's checkpoint, and for earlier deletes. At the default 30 s, that adds up to minutes.
  'history.transferProcessorUpdateAckInterval': '1s',
  'system.enableActivityEagerExecution': true,
  // Otherwise no timer or retry is shorter than a second.
  'history.timerProcessorMaxTimeShift': '20ms',
  // Every command lists runs, and many may start at once.
  'frontend.namespaceRPS.visibility': 2000,
  // Retention is raised just after the first start, and must be in force before a run can close.
  'system.namespaceCacheRefreshInterval': '250ms',
  'frontend.enableServerVersionCheck': false,
}

// The shell execs the server only after reading a line, which is sent once its pid is recorded. If the starter dies
// before that, the pipe closes and nothing runs, so no server is ever left unrecorded.
const GATE = `read -r go && exec "$@" </dev/null >${LOG} 2>&1`

/** Starts a server to replace `last`, whose process is dead. Undefined if another process started one first. */
export async function launch(
  binary: string,
  folder: string,
  last: ServerRecord | undefined,
  { PATH, HOME, TMPDIR }: Env,
): Promise<ServerRecord | undefined> {
  const ports = await choosePorts(last?.ports)
  const database = join(folder, DATABASE)
  const gate = spawn('/bin/sh', ['-c', GATE, 'sh', binary, ...serverArguments(ports)], {
    cwd: folder,
    // At Go's default, collecting garbage takes a good part of the server's time.
    env: { PATH, HOME, TMPDIR, GOGC: '400', GOMEMLIMIT: '1GiB' },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  await once(gate, 'spawn')
  gate.unref()
  // A gate that was killed shows as a dead server.
  gate.stdin.on('error', () => undefined)
  try {
    const pid = Number(gate.pid)
    const record: ServerRecord = {
      format: 1,
      generation: (last?.generation ?? 0) + 1,
      process: { pid, birth: (await startTimeOf(pid)) ?? '' },
      ports,
      state: last?.state === 'creating' || !existsSync(database) ? 'creating' : 'starting',
    }
    if (!(await claim(folder, record))) return undefined
    // Temporal takes any file for a finished database, and would fail on a half-made one for ever.
    if (record.state === 'creating') await setAside(database)
    await unlessMissing(rename(join(folder, LOG), join(folder, `${LOG}.old`)))
    gate.stdin.write('go\n')
    return record
  } finally {
    gate.stdin.end()
  }
}

/** The last error in the server's log, or else its last line. */
export async function exitReasonFromLog(folder: string): Promise<string> {
  const lines = ((await readIfPresent(join(folder, LOG))) ?? '').trim().split('\n')
  const line = lines.findLast((text) => /^(error|panic):/i.test(text)) ?? lines.at(-1)
  return line?.trim().slice(0, 300) || 'it gave no reason'
}

async function setAside(database: string): Promise<void> {
  for (const end of ['', '-wal', '-shm', '-journal']) {
    await unlessMissing(rename(database + end, `${database}.unfinished${end}`))
  }
}

function serverArguments(ports: Ports): string[] {
  return [
    'server',
    'start-dev',
    `--ip=${LOOPBACK}`,
    `--port=${ports.grpc}`,
    `--ui-ip=${LOOPBACK}`,
    `--ui-port=${ports.ui}`,
    `--db-filename=${DATABASE}`,
    '--sqlite-pragma=journal_mode=WAL',
    '--sqlite-pragma=synchronous=FULL',
    ...SEARCH_ATTRIBUTES.map((name) => `--search-attribute=${name}=Keyword`),
    ...Object.entries(TUNING).map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`),
  ]
}
