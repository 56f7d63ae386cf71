/** Finds what a supervised command listens on. Whatever cannot be read counts as nothing: a process may end meanwhile. */
import { execFile } from 'node:child_process'
import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { resolve } from 'node:path'
import { promisify } from 'node:util'
import { attempt } from '../../fs/attempt.js'

export interface Listening {
  ports: number[]
  /** Unix sockets, as the command names them. Found only on Linux. */
  paths: string[]
}

const TCP_LISTEN = '0A'
const UNIX_LISTEN = '00010000'

const textOf = (file: string): string => attempt(() => readFileSync(file, 'utf8')) ?? ''
const rowsOf = (table: string): string[][] => table.split('\n').map((line) => line.trim().split(/ +/))

/** `links` pairs each process with its parent, or with the leader of its session. */
function family(root: number, links: number[][]): number[] {
  const found = new Set([root])
  for (const member of found)
    for (const [pid, ...above] of links) if (pid && above.includes(member)) found.add(pid)
  return [...found]
}

function socketsOfProcess(pid: number): Listening {
  const at = `/proc/${pid}`
  const open = (attempt(() => readdirSync(`${at}/fd`)) ?? []).map((fd) =>
    attempt(() => readlinkSync(`${at}/fd/${fd}`)),
  )
  const rows = (name: string, inodeAt: number) =>
    rowsOf(textOf(`${at}/net/${name}`)).filter((row) => open.includes(`socket:[${row[inodeAt] ?? ''}]`))
  const cwd = attempt(() => readlinkSync(`${at}/cwd`)) ?? '/'
  return {
    ports: [...rows('tcp', 9), ...rows('tcp6', 9)]
      .filter((row) => row[3] === TCP_LISTEN)
      .map(([, address = '']) => parseInt(address.slice(-4), 16)),
    paths: rows('unix', 6)
      .filter((row) => row[3] === UNIX_LISTEN && /^[^@]/.test(row[7] ?? ''))
      .map((row) => resolve(cwd, row.slice(7).join(' '))),
  }
}

function fromProc(supervisor: number): Listening {
  const links = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => {
      const stat = textOf(`/proc/${pid}/stat`)
      const [, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
      return [pid, parent, session].map(Number)
    })
  const found = family(supervisor, links).map(socketsOfProcess)
  return { ports: found.flatMap(({ ports }) => ports), paths: found.flatMap(({ paths }) => paths) }
}

const outputOf = (program: string, args: string[]): Promise<string> =>
  promisify(execFile)(program, args, { env: { PATH: '/bin:/usr/bin:/usr/sbin' }, timeout: 10_000 }).then(
    ({ stdout }) => stdout,
    // lsof fails if any one of the processes has no such file.
    (error: unknown) => (error as { stdout?: string }).stdout ?? '',
  )

async function fromLsof(supervisor: number): Promise<Listening> {
  const links = rowsOf(await outputOf('ps', ['-A', '-o', 'pid=', '-o', 'ppid='])).map((row) =>
    row.map(Number),
  )
  const pids = family(supervisor, links).join()
  const files = await outputOf('lsof', ['-nP', '-a', '-p', pids, '-iTCP', '-sTCP:LISTEN', '-Fn'])
  return { ports: [...files.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port)), paths: [] }
}

export async function listeningUnder(supervisor: number, platform = process.platform): Promise<Listening> {
  const { ports, paths } = platform === 'linux' ? fromProc(supervisor) : await fromLsof(supervisor)
  return { ports: [...new Set(ports)].sort((a, b) => a - b), paths: [...new Set(paths)] }
}
