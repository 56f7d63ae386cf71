/** Scripts for the processes that a command leaves behind, as with `server &`. They are killed when it ends. */
import { shellWord } from '../../../domain/text.js'
import type { Confinement } from '../request.js'

const KILLED_NOTE =
  '[This command left processes running, and they were killed when it ended. To keep one, such as a server, run it in a call of its own with background: true.]'

// Signal 0 only tests for processes. In a PID namespace, -1 means only those of the command.
const IN_NAMESPACE = 'kill -0 -- -1 2>/dev/null'
// A zombie takes a signal too, and a container may have no init that reaps them.
const IN_GROUP = `kill -0 -- -$job && { [[ ! -d /proc/self ]] || command -p grep -qs "^.*) [^Z] [0-9]* $job " /proc/[0-9]*/stat; }`

/** A background command lasts as long as its processes `remain`. Checks have no owner, and no model to tell. */
function afterCommand({ owner, background }: Confinement, remain: string): string | undefined {
  if (background) return `while ${remain}; do command -p sleep 0.5; done`
  // The pause is for a process that the command has just killed itself.
  const tell = `${remain} && command -p sleep 0.2 && ${remain} && printf '\\n%s\\n' ${shellWord(KILLED_NOTE)}`
  return owner === undefined ? undefined : tell
}

/** For the supervisor to run, where the command has no PID namespace. */
export const afterGroup = (request: Confinement): string | undefined => afterCommand(request, IN_GROUP)

/** Wraps a command for a PID namespace, which ends with its first process. */
export function watchingLeftovers(argv: string[], request: Confinement): string[] {
  const after = afterCommand(request, IN_NAMESPACE)
  if (after === undefined) return argv
  // The outer redirection silences this shell's own report of a command that a signal ended.
  const script = `{ "$@" 2>&1; } 2>/dev/null; status=$?; ${after}; exit $status`
  return ['/bin/bash', '--norc', '-p', '-c', script, 'bash', ...argv]
}

/** For the supervisor to run: kills each process that has `mark`, a NAME=VALUE, in its environment, until none is left. */
export function killMarked(mark: string): string {
  // `ps` prints arguments too, so the search must skip itself, by the brackets, and the supervisor.
  const pattern = shellWord(mark.replace('=', '[=]'))
  const find =
    process.platform === 'linux'
      ? `command -p grep -lsxz ${pattern} /proc/[0-9]*/environ | command -p cut -d/ -f3`
      : `/bin/ps -axEww -o pid= -o command= | command -p grep ${pattern} | command -p awk '!/ --norc -p -c / { print $1 }'`
  return `for _ in {1..200}; do pids=$(${find}); [[ $pids ]] || break; kill -KILL $pids; command -p sleep 0.02; done`
}
