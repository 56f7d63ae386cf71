import { WaggleError } from '../../../domain/errors.js'
import type { Env } from '../../secrets.js'
import { withLoopback, withProxy, type Loopback } from '../loopback/index.js'
import { commandEnv, type Confinement, type Shell } from '../request.js'
import { supervise, type Program } from '../supervise.js'
import { bubblewrapProblem, inBubblewrap } from './bubblewrap.js'
import { closedPorts } from './busy-ports.js'
import { afterGroup, watchingLeftovers } from './leftovers.js'
import { policyFor } from './policy.js'
import { inSeatbelt, seatbeltProblem } from './seatbelt.js'
import { redirectedToCopy } from './working-copy.js'

// The command arrives on stdin, since Linux limits an argument to 128 KB.
const BASH = ['/bin/bash', '--norc', '-c', 'eval "$(command -p cat)" </dev/null', 'bash']

const hasPidNamespace = ({ sandbox }: Confinement): boolean => sandbox && process.platform === 'linux'

export const realShell: Shell = (given, stop, print) => {
  const request = redirectedToCopy(given)
  return runConfined(request, {
    argv: BASH,
    env: commandEnv(request.env),
    input: request.command,
    stop,
    after: hasPidNamespace(request) ? undefined : afterGroup(request),
    onStdout: print,
  })
}

/** Runs a program in the request's folder, sandbox and loopback. */
export async function runConfined(request: Confinement, program: Omit<Program, 'cwd'>): Promise<number> {
  const problem = request.sandbox && (await sandboxProblem(request.env))
  if (problem) throw new WaggleError(problem, { code: 'setup' })
  const { argv, env } = program
  return withLoopback(request, async (loopback) =>
    supervise({
      onSpawn: (pid) => request.background?.onStart({ pid, enter: loopback?.enter ?? [] }),
      ...program,
      argv: request.sandbox ? await sandboxed(argv, request, loopback) : argv,
      cwd: request.workspace.root,
      hasPidNamespace: hasPidNamespace(request),
      env: loopback && request.proxySocket ? withProxy(env, loopback.proxyPort) : env,
    }),
  )
}

async function sandboxed(argv: string[], request: Confinement, loopback?: Loopback): Promise<string[]> {
  const policy = await policyFor(request)
  return process.platform === 'darwin'
    ? inSeatbelt(argv, policy, request.workspace, await closedPorts(request, loopback))
    : inBubblewrap(watchingLeftovers(argv, request), policy, request, loopback?.enter)
}

const probesByPath = new Map<string | undefined, Promise<string | undefined>>()

/** Undefined where a sandbox works; else one line with the cause and the fixes. */
export async function sandboxProblem(env: Env): Promise<string | undefined> {
  const probe =
    probesByPath.get(env.PATH) ??
    (process.platform === 'darwin' ? Promise.resolve(seatbeltProblem()) : bubblewrapProblem(env))
  probesByPath.set(env.PATH, probe)
  const problem = await probe
  return (
    problem &&
    `No sandbox works here (${problem}): install bubblewrap and allow it user namespaces, or run commands unconfined with --sandbox off (sandbox: 'off' in a script).`
  )
}
