/** `waggle` with no command. Its flags are parsed apart from the program's, so that no subcommand inherits them. */
import { Command } from 'commander'
import { WaggleError } from '../../domain/errors.js'
import { CHECK, IMAGE, ISOLATED } from './agent.js'
import { lazyAction, withSettings, workspaceFlag, type RunFlags } from './common.js'

export interface ConversationFlags extends RunFlags {
  check?: string[]
  image?: string[]
  isolated?: boolean
  plan: boolean
}

const isAtTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb'

/** True with no arguments, or where the first is a flag that is not the program's own. */
export const namesNoCommand = (program: Command, [first]: string[]): boolean =>
  first === undefined ||
  (/^--?\w/.test(first) &&
    !program
      .createHelp()
      .visibleOptions(program)
      .some(({ short, long }) => first === short || first === long))

export function conversationCommand(program: Command): Command {
  const command = withSettings(
    new Command('waggle').copyInheritedSettings(program).addOption(workspaceFlag()),
  )
  command.options.find(({ long }) => long === '--detach')?.hideHelp()
  return command
    .description('Opens a conversation in this folder. `waggle --help` lists the commands.')
    .option('--no-plan', 'start in execute mode')
    .option(...CHECK)
    .option(...IMAGE)
    .option(...ISOLATED)
    .allowExcessArguments()
    .action(async (flags: ConversationFlags & { detach?: boolean }) => {
      if (command.args[0] !== undefined || flags.detach)
        throw new WaggleError(
          `A conversation takes no ${flags.detach ? '--detach' : `argument such as "${command.args[0] ?? ''}"`}. To use a command, put its name before its flags.`,
        )
      if (!isAtTerminal()) program.outputHelp()
      else
        await lazyAction<[ConversationFlags, Command]>(() => import('../conversation/open.js'))(
          flags,
          command,
        )
    })
}
