import { join, resolve } from 'node:path'
import { userHome } from '../adapters/fs/paths.js'
import { type Env, withoutSecrets } from '../adapters/secrets.js'
import { isProgram, onPath } from '../adapters/shell/programs.js'
import { WaggleError } from '../domain/errors.js'
import { run } from './process.js'

// Check the server's version, since conda-forge's CLI reports its own as 0.0.0-DEV.
const SERVER_VERSION = /^temporal version .*\(server (\d+)\.(\d+)/im
const MIN_SERVER_VERSION = { major: 1, minor: 27 }

/** Outside `WAGGLE_HOME`, so that every home shares one large download. */
export const cachedBinary = (env: Env): string =>
  resolve(env.XDG_CACHE_HOME || join(userHome(env), '.cache'), 'waggle', 'temporal')

/** The path of a usable Temporal CLI on this machine, or undefined if one must be fetched. */
export async function findBinary(env: Env): Promise<string | undefined> {
  const named = env.WAGGLE_TEMPORAL_BIN
  if (named) {
    const path = (named.includes('/') ? undefined : onPath(named, env)) ?? resolve(named)
    return requireUsable(path, env, 'Point WAGGLE_TEMPORAL_BIN at a current Temporal CLI, or unset it.')
  }
  const installed = onPath('temporal', env)
  if (installed) {
    return requireUsable(
      installed,
      env,
      'Upgrade it, or point WAGGLE_TEMPORAL_BIN at a current Temporal CLI.',
    )
  }
  // The cache is ours, so a bad copy is replaced and not reported.
  return (await binaryProblem(cachedBinary(env), env)) ? undefined : cachedBinary(env)
}

/** Why a file is unusable as the Temporal CLI, or undefined if it is usable. */
export async function binaryProblem(path: string, env: Env): Promise<string | undefined> {
  if (!isProgram(path)) return 'is not an executable file'
  const version = await run(path, ['--version'], { env: withoutSecrets(env), timeout: 20_000 }).then(
    ({ stdout }) => SERVER_VERSION.exec(stdout),
    () => null,
  )
  if (!version) return 'is not the Temporal CLI'
  const [major, minor] = [Number(version[1]), Number(version[2])]
  return (major - MIN_SERVER_VERSION.major || minor - MIN_SERVER_VERSION.minor) < 0
    ? `is too old: it holds server ${major}.${minor}, and Waggle needs ${MIN_SERVER_VERSION.major}.${MIN_SERVER_VERSION.minor} or later`
    : undefined
}

async function requireUsable(path: string, env: Env, fix: string): Promise<string> {
  const problem = await binaryProblem(path, env)
  if (problem) throw new WaggleError(`${path} ${problem}. ${fix}`, { code: 'setup' })
  return path
}
