import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { codeOf, WaggleError } from '../../domain/errors.js'
import { diskFull, hasRoom, isDiskFull } from '../fs/disk-space.js'
import type { Env } from '../secrets.js'
import { fromBytePath } from './names.js'

export interface GitOptions {
  cwd?: string
  env?: Env
  /** One character for each byte, like the output. */
  input?: string
  config?: Record<string, string>
  /** Reports any non-zero exit, or that exit code, as `ok: false`, and does not throw. */
  mayFail?: boolean | 1
  signal?: AbortSignal
}
export type Git = (args: string[], options?: GitOptions) => Promise<{ output: string; ok: boolean }>

const MIN_VERSION = { major: 2, minor: 38 }
const INSTALL = `Install git ${MIN_VERSION.major}.${MIN_VERSION.minor} or later, and put it on the PATH.`
const NO_PROGRAMS = ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null']
const USER_SETTINGS = /^GIT_(AUTHOR_|COMMITTER_|CONFIG_|EXEC_PATH$)/

const CORRUPTION =
  /corrupt|object file .* is empty|invalid object|bad (object|tree|config)|not a (git repository|tree object|valid object)|unable to (read|unpack)|failed to unpack|inflate|could not read/i

/** `gitDir` is set only for the shadow repository. */
async function failure(cause: string, gitDir: string | undefined): Promise<Error> {
  if (gitDir === undefined) return new WaggleError(cause, { code: 'setup' })
  const shadow = dirname(gitDir)
  // Git often says only that it is "unable to write" a file.
  if (isDiskFull(cause) || !(await hasRoom(shadow))) return diskFull(shadow)
  if (!CORRUPTION.test(cause)) return new WaggleError(cause, { code: 'setup' })
  return new WaggleError(
    `The checkpoints in ${shadow} are damaged. Your own files are not. Restore that folder, or move it away and do without them: see docs/operations/troubleshooting.md. (${cause})`,
    { code: 'setup' },
  )
}

export function gitWith(defaults: { cwd: string; env: Env }): Git {
  return (args, { cwd = defaults.cwd, env, input, config = {}, mayFail = false, signal } = {}) =>
    new Promise((resolve, reject) => {
      const settings = Object.entries(config).flatMap(([name, value]) => ['-c', `${name}=${value}`])
      const child = spawn('git', [...NO_PROGRAMS, ...settings, ...args], {
        cwd,
        env: { ...defaults.env, ...env },
        stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
        signal,
      })
      const output: Buffer[] = []
      let errors = ''
      child.stdout?.on('data', (chunk: Buffer) => output.push(chunk))
      child.stderr?.on('data', (chunk: Buffer) => (errors += chunk.toString()))
      // Ignore EPIPE: if git stops reading, its exit code says why.
      child.stdin?.on('error', () => undefined).end(input ?? '', 'latin1')
      child.on('error', (error) => {
        // Git was told to stop, and has once it closes.
        if (signal?.aborted) return
        if (codeOf(error) !== 'ENOENT') reject(error)
        else if (existsSync(cwd)) reject(new WaggleError(`Git was not found. ${INSTALL}`, { code: 'setup' }))
        else
          reject(new WaggleError(`The folder ${cwd} is gone. Put it back, and try again.`, { code: 'setup' }))
      })
      child.on('close', (code) => {
        if (code === 0 || code === mayFail || (mayFail === true && code !== null)) {
          resolve({ output: Buffer.concat(output).toString('latin1'), ok: code === 0 })
        } else {
          const cause = errors.trim().split('\n').slice(0, 3).join(' ') || 'it was stopped'
          void failure(`git ${args[0] ?? ''} failed in ${cwd}: ${cause}`, defaults.env.GIT_DIR).then(reject)
        }
      })
    })
}

export const lineOf = ({ output }: { output: string }): string => fromBytePath(output).replace(/\n$/, '')

/** An environment in which no setting of the user's or the machine's changes what git does. */
export const isolatedEnv = (env: Env): Env => ({
  PATH: env.PATH ?? process.env.PATH,
  LC_ALL: 'C',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_ATTR_NOSYSTEM: '1',
  GIT_OPTIONAL_LOCKS: '0',
  // Else glibc returns zlib's buffers to the system after each file, which is three quarters of a first snapshot.
  MALLOC_TOP_PAD_: '4000000',
})

/** The user's identity and settings, without variables that point git at another repository. */
export const usersEnv = (env: Env): Env => ({
  PATH: process.env.PATH,
  ...Object.fromEntries(
    Object.entries(env).filter(([name]) => !name.startsWith('GIT_') || USER_SETTINGS.test(name)),
  ),
})

/** The git versions that passed the check, by PATH. */
const checkedVersions = new Map<string | undefined, string>()

/** Throws if git is missing or too old. Returns its version. */
export async function requireGit(env: Env): Promise<string> {
  const isolated = isolatedEnv(env)
  const known = checkedVersions.get(isolated.PATH)
  if (known !== undefined) return known
  const version = lineOf(await gitWith({ cwd: '/', env: isolated })(['version']))
  const [major = 0, minor = 0] = (/\d+\.\d+/.exec(version)?.[0] ?? '').split('.').map(Number)
  if (major < MIN_VERSION.major || (major === MIN_VERSION.major && minor < MIN_VERSION.minor)) {
    throw new WaggleError(`${version} is too old to merge outside a work tree. ${INSTALL}`, { code: 'setup' })
  }
  checkedVersions.set(isolated.PATH, version)
  return version
}
