import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { KILLED } from './request.js'

export interface Program {
  argv: string[]
  cwd: string
  env: Record<string, string>
  input?: string | Uint8Array | Readable
  stop?: AbortSignal
  /** A script to run when the program has exited, before the rest of its process group, `-$job`, is killed. */
  after?: string
  /** The program has a PID namespace, which ends with its process group and takes every descendant along. */
  hasPidNamespace?: boolean
  onSpawn?: (pid: number) => void
  onStdout: (bytes: Buffer) => void
  /** Without it, stderr joins stdout in the order of writing. */
  onStderr?: (bytes: Buffer) => void
}

// `timeout` and `set -m` create their own process groups. The scan costs more than starting a sandbox does.
const KILL_OTHER_GROUPS = `
  for stat in /proc/[0-9]*/stat; do
    read -r line <$stat || continue
    set -- \${line##*) }
    [[ $4 == $$ && $3 != $$ ]] && kill -KILL -- -$3
  done`

// Descriptor 3 closes when we stop the program or are killed ourselves, and the watchdog then kills the program.
const supervisor = ({ after = ':', hasPidNamespace }: Program) => `
set -m; "$@" <&0 3<&- & job=$!; set +m
exec 4>&1 </dev/null >/dev/null 2>&1
end() {
  kill -KILL -- -$job ${hasPidNamespace ? '' : KILL_OTHER_GROUPS}
}
{ read -u 3; end; } 4>&- & watchdog=$!
wait $job; status=$?
{ ${after}; } >&4
end; kill $watchdog; exit $status`

// Node's pipes are sockets, which a program cannot open as /dev/stdout or /dev/stderr.
const THROUGH_ONE_PIPE = 'exec > >(command -p cat 3<&-) 2>&1'

// Only a daemon that left the session can hold the output open for this long.
const DRAIN_MS = 1000

/** Runs a program so that neither it nor its descendants outlive the call, or this process. */
export async function supervise(program: Program): Promise<number> {
  const { argv, cwd, env, input, stop, onStdout, onStderr } = program
  if (stop?.aborted) return KILLED
  const script = (onStderr ? '' : THROUGH_ONE_PIPE) + supervisor(program)
  // With -p and --norc, bash loads no start-up file and no function from the environment.
  const child = spawn('/bin/bash', ['--norc', '-p', '-c', script, 'bash', ...argv], {
    cwd,
    env,
    detached: true,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', 'pipe'],
  })
  if (child.pid !== undefined) program.onSpawn?.(child.pid)
  const triggerWatchdog = () => child.stdio[3]?.destroy()
  const closed = new Promise((resolve) => child.once('close', resolve))
  stop?.addEventListener('abort', triggerWatchdog)
  child.stdout?.on('data', onStdout)
  child.stderr?.on('data', onStderr ?? onStdout)
  // A program is free to leave its input unread.
  const stdin = child.stdin?.on('error', () => undefined)
  if (!(input instanceof Readable)) stdin?.end(input)
  else if (stdin) input.pipe(stdin)
  try {
    await once(child, 'exit')
    triggerWatchdog()
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })])
    return child.exitCode ?? KILLED
  } finally {
    stop?.removeEventListener('abort', triggerWatchdog)
    for (const stream of child.stdio) stream?.destroy()
  }
}
