import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { messageOf } from '../../../domain/errors.js'
import { builtFile } from '../../fs/paths.js'
import { commandEnv, KILLED, type Shell, type ShellRequest } from '../request.js'

export type Job = Pick<ShellRequest, 'command' | 'workspace' | 'access' | 'readable'> & {
  env: Record<string, string>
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
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: 1024 },
  })
  return thread.on('error', () => idle.delete(thread))
}

/** The interpreter runs in a thread, where a busy loop stalls no heartbeat and can be ended. */
export const virtualShell: Shell = async ({ command, workspace, access, readable, env }, stop, print) => {
  const thread = takeThread()
  thread.ref()
  const { root, scratch } = workspace
  thread.postMessage({
    command,
    workspace: { root, scratch },
    access,
    readable,
    env: commandEnv(env),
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
