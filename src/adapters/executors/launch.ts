/** Starts an outside agent in the sandbox that commands get, with a home folder of its own. */
import { randomUUID } from 'node:crypto'
import { delimiter, dirname } from 'node:path'
import { PassThrough, type Readable, type Writable } from 'node:stream'
import { messageOf } from '../../domain/errors.js'
import type { HostRules } from '../../domain/network/hosts.js'
import type { HostUse } from '../../domain/network/question.js'
import { noteOn, unlistedIn } from '../../domain/network/refusals.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Settings } from '../../domain/run/settings.js'
import { throughProxy } from '../hosts/for-command.js'
import { withHostProxy } from '../hosts/index.js'
import type { HostProxy } from '../hosts/proxy-server.js'
import { redactor, type Env } from '../secrets.js'
import { findBundledRipgrep } from '../shell/programs.js'
import { runConfined } from '../shell/real/bash.js'
import { noProxy } from '../shell/real/hints.js'
import { killMarked } from '../shell/real/leftovers.js'
import { mountsCopies, redirectedToCopy } from '../shell/real/working-copy.js'
import { commandEnv, type Confinement } from '../shell/request.js'
import { discardLogins, homeEnv, prepareHome } from './home.js'
import { removeLogins, syncLogins } from './logins.js'
import { planLaunch } from './presets.js'
import { filesNamedBy, visiblePathsFor } from './visible-paths.js'

const STDERR_BYTES = 4000
/** What a shell reports for a command that it could not run. */
const CANNOT_RUN = 126

export interface AgentProcess {
  /** The protocol's bytes, and nothing else. */
  stdin: Writable
  stdout: Readable
  /** The folder as the agent sees it. */
  cwd: string
  /** The worker's variables, with the secrets that the agent got from files. Redact what it says with these. */
  secrets: Env
  /** Never rejects. `stderr` is its end, with the hosts that are still blocked. */
  exited: Promise<{ exitCode: number; stderr: string }>
  /** Resolves when all its processes are gone. */
  stop(): Promise<void>
  /** Sets the run's hosts. Those of the preset stay. */
  setRules(rules: HostRules): void
  /** The unlisted hosts that were refused, and the hosts allowed once that were used, since the last call. */
  takeHostUse(): HostUse
}

interface Launch {
  executor: string
  workspace: WorkspaceRef
  /** A lasting folder, which need not exist. The agent keeps its session there. */
  home: string
  settings: Settings
  env: Env
}

const defined = (env: Env): Record<string, string> =>
  Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined))

export async function launchExecutor({
  executor,
  workspace,
  settings,
  env,
  ...given
}: Launch): Promise<AgentProcess> {
  const sandbox = settings.sandbox !== 'off'
  const { allowNetwork = false } = settings
  const root = workspace.copy?.of ?? workspace.root
  const cwd = mountsCopies(sandbox) ? root : workspace.root
  const plan = await planLaunch(executor, settings, { env, cwd, root })
  // The suffix makes a secret of a named variable, whatever its name.
  const named = (settings.executorEnv ?? []).map((name) => [`${name}_SECRET`, env[name]] as const)
  const secrets = { ...env, ...defined(plan.env), ...plan.secrets, ...Object.fromEntries(named) }
  // Without ripgrep on the PATH, opencode would download it.
  const ripgrep = await findBundledRipgrep()
  const visible = visiblePathsFor(plan.line, workspace, env)
  const home = prepareHome(given.home, plan, env)
  const endSync = syncLogins(home, plan.logins)

  const [stdin, stdout] = [new PassThrough(), new PassThrough()]
  const stopper = new AbortController()
  let stderr = Buffer.alloc(0)
  const onStderr = (bytes: Buffer) => (stderr = Buffer.concat([stderr, bytes]).subarray(-STDERR_BYTES))
  const confinement: Confinement = redirectedToCopy({
    command: plan.line,
    workspace,
    access: 'write',
    sandbox,
    allowNetwork,
    env,
    readable: [
      ...visible.readable,
      ...filesNamedBy(settings.executorEnv ?? [], workspace, env),
      ...(ripgrep ? [dirname(ripgrep)] : []),
    ],
    hidden: visible.hidden,
    writable: [home],
    onNoLoopback: (problem) => onStderr(Buffer.from(`${noProxy(problem)}\n`)),
  })

  function run(request: Confinement): Promise<number> {
    // An agent's commands may leave its process group and its session, but they keep this variable.
    const mark = `WAGGLE_AGENT=${randomUUID()}`
    const PATH = [request.env.PATH ?? '/usr/bin:/bin', ripgrep ? dirname(ripgrep) : []].flat().join(delimiter)
    return runConfined(request, {
      argv: ['/usr/bin/env', mark, '/bin/bash', '--norc', '-c', request.command],
      env: defined({ ...commandEnv(request.env), PATH, ...plan.env, ...homeEnv(home) }),
      input: stdin,
      stop: stopper.signal,
      after: [killMarked(mark), ...removeLogins(home, plan.logins)].join('; '),
      onStdout: (bytes) => stdout.write(bytes),
      onStderr,
    })
  }

  let proxy: HostProxy | undefined
  const withPreset = (rules: HostRules) => ({
    ...rules,
    allowHosts: [...(rules.allowHosts ?? []), ...plan.hosts],
  })
  let rules: HostRules = withPreset(settings)
  const running =
    !sandbox || allowNetwork
      ? run(confinement)
      : withHostProxy({ env, rules }, (opened) => {
          proxy = Object.assign(opened, { rules })
          return run(throughProxy(confinement, opened.socketPath, rules))
        })
  const exited = running
    .catch((error: unknown) => {
      onStderr(Buffer.from(messageOf(error)))
      return CANNOT_RUN
    })
    .then(async (exitCode) => {
      await endSync()
      // The supervisor has removed them, unless it never started.
      discardLogins(home, plan.logins)
      stdout.end()
      stdin.resume()
      return {
        exitCode,
        stderr: redactor(secrets)(stderr.toString()) + noteOn(proxy?.traffic.refusals ?? []),
      }
    })

  return {
    stdin,
    stdout,
    cwd,
    secrets,
    exited,
    async stop() {
      await endSync()
      stopper.abort()
      await exited
    },
    setRules(changed) {
      rules = withPreset(changed)
      if (proxy) proxy.rules = rules
    },
    takeHostUse() {
      const { refusals = [], used = [] } = proxy?.traffic.take() ?? {}
      return { needed: unlistedIn(refusals), used }
    },
  }
}
