import { CommanderError, type Command } from 'commander'
import { isDiskFull } from '../client/index.js'
import { messageOf, withNext, type WaggleError } from '../domain/errors.js'
import { InvalidPlan } from '../domain/project/plan/invalid-plan.js'
import { oneLine } from '../domain/text.js'
import { EXIT, type CommandResult } from './exit.js'
import { clean } from './views/clean.js'
import { planProblemLines } from './views/plan-problems.js'
import { red } from './views/style.js'

export const isHelp = (error: unknown): boolean => error instanceof CommanderError && error.exitCode === 0

/** The known commands that were typed, such as "waggle project run". */
function commandPath(command: Command): string {
  const subcommand = command.commands.find((each) => each.name() === command.args[0])
  return subcommand ? `${command.name()} ${commandPath(subcommand)}` : command.name()
}

function usageError({ code, message }: CommanderError, program: Command): string {
  const help = `See \`${commandPath(program)} --help\`.`
  if (code === 'commander.help') return `Name one of the commands. ${help}`
  const cause = message
    .replace(/^error: (.)/, (_, first: string) => first.toUpperCase())
    .replace(/\n\((.*)\)$/, '. $1')
    .replace(/[^.?]$/, '$&.')
  return code === 'commander.excessArguments'
    ? `${cause} Put an argument that has spaces in quotes. ${help}`
    : `${cause} ${help}`
}

function failure(message: string, code: number, details = ''): CommandResult {
  const error = oneLine(clean(message), 2000)
  return { json: { status: 'failed', error }, problem: `${red('waggle:')} ${error}${details}`, code }
}

/** Turns any error into a one-line message and an exit code. */
export function failureReport(error: unknown, program: Command): CommandResult {
  if (error instanceof CommanderError) return failure(usageError(error, program), EXIT.badInput)
  if (error instanceof InvalidPlan) {
    const { json, problem, code } = failure(
      error.summary,
      EXIT.badInput,
      `\n${planProblemLines(error.faults)}`,
    )
    return { json: { ...json, errors: error.faults }, problem, code }
  }
  const { name, stack = '', cause } = error instanceof Error ? error : new Error()
  // By name, since an `--agent` module may use another copy of the library.
  if (name === 'StepError' || (cause instanceof Error && cause.name === 'StepError'))
    return failure(messageOf(error), EXIT.failed)
  if (name === 'WaggleError') return failure(withNext(error as WaggleError), EXIT.badInput)
  if (isDiskFull(error))
    return failure(`The disk is full (${messageOf(error)}). Free some space.`, EXIT.failed)
  return failure(
    `Unexpected error: ${messageOf(error)} (WAGGLE_LOG=debug shows where). \`waggle resume\` continues an open run.`,
    EXIT.failed,
    process.env.WAGGLE_LOG === 'debug' ? `\n${clean(stack)}` : '',
  )
}
