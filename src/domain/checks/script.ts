/**
 * Makes the script that runs a check. `set -e` alone ignores a failing `&&` list, a `!` line and every stage of a
 * pipeline but the last. `pipefail` would also fail `long-output | head` and `bad-usage | grep -q usage`.
 */
import { forEachChild, type SyntaxNode } from 'unbash'
import { parseCheck, TOO_LARGE, isNegated, isTest, jumpOf, type ShellCommand } from './syntax.js'

// Returns the last of the statuses that is a failure. 141 is SIGPIPE. On one line, so that bash's line numbers hold.
const PRELUDE =
  'set -e; waggle_status() { local each failed=0; for each in "$@"; do ' +
  'if [ "$each" != 0 ] && { [ "$each" != 141 ] || [ $# = 1 ]; }; then failed=$each; fi; done; return "$failed"; }; '

const PASS_ON = '; waggle_status $?'

/** Text to put before and after a part of the source. */
interface Wrapping {
  pos: number
  end: number
  before?: string
  after: string
}

function wrappingsOfStatement(node: ShellCommand): Wrapping[] {
  const { pos, end } = node
  const whole = { pos, end, before: '{ ', after: `${PASS_ON}; }` }
  if (node.type !== 'AndOr') return isNegated(node) ? [whole] : []
  const jump = jumpOf(node)
  // In `grep -q TODO file && exit 1`, a failing condition is the good case, even on the last line.
  if (jump) return jump.program === 'exit' && Number(jump.status) > 0 ? [{ pos, end, after: ' || true' }] : []
  // Bash turns `set -e` off to the left of `&&`, in loops and functions too, so each part becomes a statement.
  const parts = node.operators.includes('||') ? [] : node.commands.slice(0, -1)
  return [whole, ...parts.map((part) => ({ pos: part.pos, end: part.end, after: PASS_ON }))]
}

function wrappingsOf(node: SyntaxNode, isCondition: boolean): Wrapping[] {
  if (node.type === 'Statement') return wrappingsOfStatement(node.command)
  if (node.type !== 'Pipeline' || node.commands.length < 2) return []
  if (isTest(node.commands.at(-1), isCondition || isNegated(node))) return []
  const pos = node.commands[0]?.pos ?? node.pos
  return [{ pos, end: node.end, before: '{ ', after: '; waggle_status "${PIPESTATUS[@]}"; }' }]
}

/** Whether a failure of `child` only chooses a branch, or is turned into a pass. */
const isConditionIn = (parent: SyntaxNode, child: SyntaxNode): boolean =>
  ('clause' in parent && parent.clause === child) ||
  (parent.type === 'Pipeline' && isNegated(parent)) ||
  (parent.type === 'AndOr' && jumpOf(parent) !== undefined)

export function checkScript(command: string): string {
  const script = parseCheck(command)
  // Run as it is written, it could pass though a command in it failed.
  if (!script) return `echo 'This check ${TOO_LARGE}' >&2; exit 2`
  // Bash reports the syntax error, unless only the parser is at fault.
  if (script.errors?.length) return `set -eo pipefail; ${command}`

  const insertions: { at: number; text: string }[] = []
  function visit(node: SyntaxNode, isCondition: boolean): void {
    // Positions within escaped backticks count in another text.
    if (node.type === 'Script' && node.source !== undefined) return
    const wrappings = wrappingsOf(node, isCondition)
    for (const { pos, before = '' } of wrappings) insertions.push({ at: pos, text: before })
    forEachChild(node, (child) => visit(child, isCondition || isConditionIn(node, child)))
    for (const { end, after } of wrappings) insertions.push({ at: end, text: after })
  }
  visit(script, false)
  const sorted = insertions.toSorted((a, b) => a.at - b.at)
  const pieces = sorted.map(({ at, text }, index) => command.slice(sorted[index - 1]?.at ?? 0, at) + text)
  return PRELUDE + pieces.join('') + command.slice(sorted.at(-1)?.at ?? 0)
}
