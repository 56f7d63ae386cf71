/**
 * Makes the script that runs a check. `set -e` alone ignores a failing `&&` list, a `!` line and every stage of a
 * pipeline but the last. `pipefail` would also fail `long-output | head` and `bad-usage | grep -q usage`.
 */
import { forEachChild, parse, type SyntaxNode } from 'unbash'
import { isNegated, isTest, lastCommandOf, programOf, type ShellCommand } from './syntax.js'

// Returns the last of the statuses that is a failure. 141 is SIGPIPE. On one line, so that bash's line numbers hold.
const PRELUDE =
  'set -e; waggle_status() { local each failed=0; for each in "$@"; do ' +
  'if [ "$each" != 0 ] && { [ "$each" != 141 ] || [ $# = 1 ]; }; then failed=$each; fi; done; return "$failed"; }; '

const JUMPS = ['exit', 'return', 'break', 'continue']

/** In `grep -q TODO file && exit 1`, a failing condition is the good case. */
function isGuard(node: ShellCommand): boolean {
  const last = lastCommandOf(node)
  return last?.type === 'Command' && JUMPS.includes(programOf(last))
}

function isIgnoredByErrexit(node: ShellCommand): boolean {
  if (node.type !== 'AndOr') return isNegated(node)
  return !isGuard(node) && (node.operators.includes('&&') || node.commands.some(isNegated))
}

/** The part of the source to follow with a call of `waggle_status`, and that call's arguments. */
function wrapping(node: SyntaxNode): { from: number; to: number; statuses: string } | undefined {
  if (node.type === 'Statement' && isIgnoredByErrexit(node.command))
    return { from: node.command.pos, to: node.command.end, statuses: '$?' }
  if (node.type !== 'Pipeline' || node.commands.length < 2 || isTest(node.commands.at(-1))) return undefined
  return { from: node.commands[0]?.pos ?? node.pos, to: node.end, statuses: '"${PIPESTATUS[@]}"' }
}

export function checkScript(command: string): string {
  const script = parse(command)
  // Bash reports the syntax error, unless only the parser is at fault.
  if (script.errors?.length) return `set -eo pipefail; ${command}`

  const insertions: { at: number; text: string }[] = []
  function visit(node: SyntaxNode): void {
    // Positions within escaped backticks count in another text.
    if (node.type === 'Script' && node.source !== undefined) return
    const wrapped = wrapping(node)
    if (wrapped) insertions.push({ at: wrapped.from, text: '{ ' })
    forEachChild(node, visit)
    if (wrapped) insertions.push({ at: wrapped.to, text: `; waggle_status ${wrapped.statuses}; }` })
  }
  visit(script)
  const sorted = insertions.toSorted((a, b) => a.at - b.at)
  const pieces = sorted.map(({ at, text }, index) => command.slice(sorted[index - 1]?.at ?? 0, at) + text)
  return PRELUDE + pieces.join('') + command.slice(sorted.at(-1)?.at ?? 0)
}
