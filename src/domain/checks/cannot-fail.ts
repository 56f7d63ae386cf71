/** Recognizes a check that passes whatever the files hold. A command that it does not know can fail. */
import type { Command, Statement } from 'unbash'
import { oneLine } from '../text.js'
import {
  parseCheck,
  TOO_LARGE,
  argumentsOf,
  isNegated,
  isTest,
  jumpOf,
  programOf,
  type ShellCommand,
} from './syntax.js'
import { aboutCheck, REMARKS } from './remarks.js'

const ALWAYS_SUCCEED = ['true', ':', 'echo', 'printf', 'pwd', 'date', 'sleep', 'set', 'export']

const exitsWithZero = (node: ShellCommand): boolean =>
  node.type === 'Command' && programOf(node) === 'exit' && argumentsOf(node)[0] === '0'

function simpleCanFail(command: Command): boolean {
  const program = programOf(command)
  // An assignment has the status of the command that it substitutes.
  if (program === '')
    return command.prefix.some((part) => part.type === 'Assignment' && /\$\(|`/.test(part.text))
  if (program === 'ls') return argumentsOf(command).some((arg) => !arg.startsWith('-') && arg !== '.')
  return !ALWAYS_SUCCEED.includes(program) && !exitsWithZero(command)
}

/** Whether the text may end the whole script with a failure, whatever follows it. */
const mayExit = (source: string, { pos, end }: { pos: number; end: number }): boolean =>
  /\bexit\b(?! +0\b)/.test(source.slice(pos, end))

function canFail(source: string, node: ShellCommand): boolean {
  switch (node.type) {
    case 'Command':
      return simpleCanFail(node)
    case 'Pipeline':
      return (
        isNegated(node) || isTest(node.commands.at(-1)) || node.commands.some((each) => canFail(source, each))
      )
    case 'AndOr':
      // Whatever fails before the last `||` only leads to what follows it.
      return (
        mayExit(source, node) ||
        node.commands.slice(node.operators.lastIndexOf('||') + 1).some((each) => canFail(source, each))
      )
    case 'If':
      return (
        mayExit(source, node) ||
        [node.then, ...node.elif.map(({ then }) => then), node.else].some(
          (branch) => branch && anyCanFail(source, branch.commands),
        )
      )
    case 'BraceGroup':
    case 'Subshell':
    case 'For':
      return anyCanFail(source, node.body.commands)
    default:
      return true
  }
}

function anyCanFail(source: string, statements: readonly Statement[]): boolean {
  let stopsOnError = true
  for (const [index, { command, background }] of statements.entries()) {
    if (exitsWithZero(command)) return false
    if (command.type === 'Command' && programOf(command) === 'set')
      for (const flag of argumentsOf(command)) if (/^[-+]\w*e/.test(flag)) stopsOnError = flag.startsWith('-')
    const decides =
      (stopsOnError && !jumpOf(command)) || index === statements.length - 1 || mayExit(source, command)
    if (decides && !background && canFail(source, command)) return true
  }
  return false
}

export function cannotFail(command: string): boolean {
  const script = parseCheck(command)
  return script !== undefined && !script.errors?.length && !anyCanFail(command, script.commands)
}

/** What a planner or a person is told about a check that cannot fail, or cannot run. `whose` starts the sentence. */
export function whyNoCheck(whose: string, command: string | undefined): string | undefined {
  if (command === undefined) return undefined
  if (!parseCheck(command)) return `${whose} ${TOO_LARGE}`
  return cannotFail(command)
    ? `${whose} cannot fail: \`${oneLine(command, 200)}\`. Give a command that fails until the work is done, or none.`
    : undefined
}

export const remarksOnCheck = (command: string, passedAlone: boolean | undefined): string[] => [
  ...(passedAlone ? [aboutCheck(command, REMARKS.passedAlone)] : []),
  ...(cannotFail(command) ? [aboutCheck(command, REMARKS.cannotFail)] : []),
]
