import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { messageOf } from '../../../domain/errors.js'
import { builtFile } from '../../fs/paths.js'
import { runningIn } from '../background/registry.js'
import { sandboxProblem } from '../real/bash.js'
import { policyFor, type Policy } from '../real/policy.js'
import { commandEnv, KILLED, type Shell, type ShellRequest } from '../request.js'

export type Job = Pick<ShellRequest, 'command' | 'workspace' | 'access' | 'readable'> & {
  env: Record<string, string>
  /** Set if git must run in a sandbox. */
  gitPolicy?: Policy
}

export interface Outcome {
  output: Uint8Array
  exitCode: number
}

const MAX_IDLE_THREADS = 4
const idle = new Set<Worker>()

function takeThread(): Worker {
  for (const warm of idle) if (idle.delete(warm)) return warm
  const thread = new Worker(builtFile('adapters/shell/virtual/thread.js'), {
    // The parent process's flags, such as --input-type or a loader, are not meant for this file.
    // Node would warn of the old calls in just-bash's libraries, since their copies are outside node_modules.
    execArgv: ['--no-deprecation'],
    resourceLimits: { maxOldGenerationSizeMb: 1024 },
  })
  return thread.on('error', () => idle.delete(thread))
}

/** A running process could add a filter to git's settings after they are checked, so git then runs in a read-only sandbox. */
async function gitPolicyFor(request: ShellRequest): Promise<Policy | undefined> {
  const isAtRisk =
    request.sandbox && process.platform === 'linux' && runningIn(request.workspace.root).length > 0
  if (!isAtRisk || (await sandboxProblem(request.env))) return undefined
  const { readable, writable, hidden, temp } = await policyFor(request)
  return {
    readable: [...readable, ...writable],
    writable: [],
    hidden,
    temp,
    missingCaches: [],
    allowNetwork: false,
  }
}

/** The interpreter runs in a thread, where a busy loop stalls no heartbeat and can be ended. */
export const virtualShell: Shell = async (request, stop, print) => {
  const { command, workspace, access, readable, env } = request
  const gitPolicy = await gitPolicyFor(request)
  const thread = takeThread()
  thread.ref()
  const { root, scratch } = workspace
  thread.postMessage({
    command,
    workspace: { root, scratch },
    access,
    readable,
    env: commandEnv(env),
    gitPolicy,
  } satisfies Job)
  let outcome: Outcome
  try {
    ;[outcome] = (await once(thread, 'message', { signal: stop })) as [Outcome]
  } catch (error) {
    await thread.terminate()
    if (!stop.aborted) print(Buffer.from(`bash: ${messageOf(error)}\n`))
    return KILLED
  }
  thread.unref()
  if (idle.size < MAX_IDLE_THREADS) idle.add(thread)
  else void thread.terminate()
  print(outcome.output)
  return outcome.exitCode
}
