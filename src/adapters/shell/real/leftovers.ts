/** Scripts for the processes that a command leaves behind, as with `server &`. They are killed when it ends. */
import { shellWord } from '../../../domain/text.js'
import type { ShellRequest } from '../request.js'

const KILLED_NOTE =
  '[This command left processes running, and they were killed when it ended. To keep one, such as a server, run it in a call of its own with background: true.]'

// Signal 0 only tests for processes. In a PID namespace, -1 means only those of the command.
const IN_NAMESPACE = 'kill -0 -- -1 2>/dev/null'
// A zombie takes a signal too, and a container may have no init that reaps them.
const IN_GROUP = `kill -0 -- -$job && { [[ ! -d /proc/self ]] || command -p grep -qs "^.*) [^Z] [0-9]* $job " /proc/[0-9]*/stat; }`

/** A background command lasts as long as its processes `remain`. Checks have no owner, and no model to tell. */
function afterCommand({ owner, background }: ShellRequest, remain: string): string | undefined {
  if (background) return `while ${remain}; do command -p sleep 0.5; done`
  // The pause is for a process that the command has just killed itself.
  const tell = `${remain} && command -p sleep 0.2 && ${remain} && printf '\\n%s\\n' ${shellWord(KILLED_NOTE)}`
  return owner === undefined ? undefined : tell
}

/** For the supervisor to run, where the command has no PID namespace. */
export const afterGroup = (request: ShellRequest): string | undefined => afterCommand(request, IN_GROUP)

/** Wraps a command for a PID namespace, which ends with its first process. */
export function watchingLeftovers(argv: string[], request: ShellRequest): string[] {
  const after = afterCommand(request, IN_NAMESPACE)
  if (after === undefined) return argv
  // The outer redirection silences this shell's own report of a command that a signal ended.
  const script = `{ "$@" 2>&1; } 2>/dev/null; status=$?; ${after}; exit $status`
  return ['/bin/bash', '--norc', '-p', '-c', script, 'bash', ...argv]
}
