import { InvalidArgumentError, Option, type Command } from 'commander'
import { lazyAction, ignoredWorkspaceFlag, notBlank, withSettings, type RunFlags } from './common.js'

export interface RewindFlags extends RunFlags {
  to?: number
  undo?: boolean
  onClash?: 'keep' | 'restore'
  id?: string
}

function stepNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text)
  throw new InvalidArgumentError(
    'Give a step as `waggle show RUN --steps` numbers it, or 0 for before the run.',
  )
}

export function addRewindCommand(program: Command): void {
  const rewind = program
    .command('rewind')
    .description("take back a run's changes after a step, and keep yours")
    .argument('<run>', 'the id of the run')
    .argument('[instruction]', 'start a new run (a fork) from that step with this instruction')
    .option('--to <step>', 'the last step to keep (0: before the run)', stepNumber)
    .addOption(new Option('--undo', 'undo the last rewind').conflicts('to'))
    .addOption(
      new Option(
        '--on-clash <choice>',
        "what to do with a file where your changes overlap the run's",
      ).choices(['keep', 'restore']),
    )
    .addOption(ignoredWorkspaceFlag())
    .optionsGroup('For a fork:')
    .option('--id <run>', 'the id of the new run', notBlank)
  withSettings(rewind).action(lazyAction(() => import('../commands/rewind.js')))
}
