/** What Waggle needs to know about the commands in a check. */
import { forEachChild, parse, type AndOr, type Command, type PipelineNode, type SyntaxNode } from 'unbash'
import { count } from '../text.js'

export type ShellCommand = PipelineNode | AndOr

/** The parser takes quadratic time over nested substitutions. */
export const MAX_SCRIPT_CHARS = 20_000
/** Each level of a command is several calls deep in whatever walks it. */
const MAX_DEPTH = 200

function isTooDeep(node: SyntaxNode, depth = 0): boolean {
  let isDeep = depth > MAX_DEPTH
  if (!isDeep) forEachChild(node, (child) => void (isDeep ||= isTooDeep(child, depth + 1)))
  return isDeep
}

/** Undefined for a check that is too long, or nests too deep. */
export function parseCheck(command: string): ReturnType<typeof parse> | undefined {
  try {
    const script = command.length > MAX_SCRIPT_CHARS ? undefined : parse(command)
    return script && !isTooDeep(script) ? script : undefined
  } catch (error) {
    if (error instanceof RangeError) return undefined
    throw error
  }
}

export const TOO_LARGE = `is over ${count(MAX_SCRIPT_CHARS, 'character')}, or nests too deep. Put its commands in a script, and name that.`

const TESTS = ['test', '[', 'cmp', 'diff']
const SEARCHES = ['grep', 'egrep', 'fgrep', 'rg']

export const programOf = ({ name }: Command): string => name?.value.split('/').at(-1) ?? ''

export const argumentsOf = ({ args }: Command): string[] =>
  args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text))

export const isNegated = (node: ShellCommand): boolean =>
  node.type === 'Pipeline' && node.prefixes.some(({ type }) => type === 'Negation')

const discardsOutput = ({ redirects }: Command): boolean =>
  redirects.some((each) => each.type === 'Redirect' && !each.descriptor && each.target?.value === '/dev/null')

/** Whether a pipeline's last stage judges its input. A `grep` that prints is only a filter, unless it is asked a question. */
export function isTest(stage: PipelineNode | undefined, isCondition = false): boolean {
  if (stage?.type !== 'Command') return stage?.type === 'TestCommand'
  const program = programOf(stage)
  const hasFlag = (flag: RegExp) => argumentsOf(stage).some((arg) => flag.test(arg))
  if (SEARCHES.includes(program))
    return isCondition || hasFlag(/^(-[a-zA-Z]*q\w*|--quiet|--silent)$/) || discardsOutput(stage)
  return TESTS.includes(program) || (program === 'jq' && hasFlag(/^(-[a-z]*e[a-z]*|--exit-status)$/))
}

/** The command that a list or group ends with. */
function lastCommandOf(node: ShellCommand | undefined): ShellCommand | undefined {
  if (node?.type === 'AndOr') return lastCommandOf(node.commands.at(-1))
  if (node?.type === 'BraceGroup' || node?.type === 'Subshell')
    return lastCommandOf(node.body.commands.at(-1)?.command)
  return node
}

/** The jump that a list such as `grep -q TODO file && exit 1` ends in. All before it is a condition. */
export function jumpOf(node: ShellCommand): { program: string; status?: string } | undefined {
  const last = node.type === 'AndOr' && node.operators.at(-1) === '&&' ? lastCommandOf(node) : undefined
  const isJump = last?.type === 'Command' && ['exit', 'return', 'break', 'continue'].includes(programOf(last))
  return isJump ? { program: programOf(last), status: argumentsOf(last)[0] } : undefined
}
