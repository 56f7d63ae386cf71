/** Finds the ports of the Temporal dev servers on this machine. Each opens seven, and picks five of them at random. */
import { execFile } from 'node:child_process'
import { readdir, readFile, readlink } from 'node:fs/promises'
import { promisify } from 'node:util'

const LISTENING = '0A'

/** A process may end, or belong to another user. */
const textOf = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '')

async function listeningPorts(pid: string): Promise<number[]> {
  const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => [])
  const open = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')))
  const tables = await Promise.all(['tcp', 'tcp6'].map((name) => textOf(`/proc/self/net/${name}`)))
  return tables
    .flatMap((table) => table.split('\n'))
    .map((row) => row.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING && open.includes(`socket:[${fields[9] ?? ''}]`))
    .map(([, local = '']) => parseInt(local.slice(local.indexOf(':') + 1), 16))
}

async function fromProc(): Promise<number[]> {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name))
  const ports = await Promise.all(
    pids.map(async (pid) =>
      (await textOf(`/proc/${pid}/cmdline`)).includes('\0server\0start-dev\0') ? listeningPorts(pid) : [],
    ),
  )
  return ports.flat()
}

async function fromLsof(): Promise<number[]> {
  const flags = ['-nP', '-a', '-c', 'temporal', '-iTCP', '-sTCP:LISTEN', '-Fn']
  const { stdout } = await promisify(execFile)('/usr/sbin/lsof', flags, { env: {}, timeout: 10_000 }).catch(
    (error: unknown) => {
      // lsof exits with 1 where it finds nothing.
      if ((error as { code?: unknown }).code === 1) return error as { stdout: string }
      throw error
    },
  )
  return [...stdout.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port))
}

export const devServerPorts = (): Promise<number[]> =>
  process.platform === 'linux' ? fromProc() : fromLsof()
