/** What Waggle needs to know about the commands in a check. */
import type { AndOr, Command, PipelineNode } from 'unbash'

export type ShellCommand = PipelineNode | AndOr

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
