import { Option, type Command } from 'commander'
import { lazyAction, ignoredWorkspaceFlag, wholeNumber, withSettings, workspaceFlag } from './common.js'
import { addRewindCommand } from './rewind.js'

export function addResumeCommand(parent: Command): void {
  withSettings(
    parent
      .command('resume')
      .addOption(workspaceFlag('where to find the run, or where its folder is now (default: here)')),
  )
    .description('continue a run that is paused, parked or answered')
    .argument('[run]', 'the id of the run (default: the open run of the workspace)')
    .action(lazyAction(() => import('../commands/resume.js')))
}

export function addRunCommands(program: Command): void {
  program.commandsGroup('Manage runs:')

  program
    .command('list')
    .description('list runs, the open ones first')
    .addOption(workspaceFlag('only the runs of this folder'))
    .option('--limit <n>', 'the maximum number of runs to list', wholeNumber, 50)
    .action(lazyAction(() => import('../commands/list.js')))

  program
    .command('show')
    .description('show the status of a run')
    .argument('[run]', 'the id of the run (default: the latest of the workspace)')
    .option('--steps', 'list each model call and its tool calls')
    .addOption(new Option('--diff', 'print what the run changed in the files').conflicts(['steps', 'follow']))
    .addOption(new Option('--follow', 'watch the run live, until it stops').conflicts('steps'))
    .addOption(workspaceFlag('the folder whose latest run to take (default: here)'))
    .action(lazyAction(() => import('../commands/show.js')))

  program
    .command('diff')
    .description('print what a run changed in the files')
    .argument('[run]', 'the id of the run (default: the latest of the workspace)')
    .addOption(workspaceFlag('the folder whose latest run to take (default: here)'))
    .action(lazyAction(() => import('../commands/diff.js')))

  addResumeCommand(program)
  addRewindCommand(program)

  program
    .command('cancel')
    .description('end a run permanently')
    .argument('<run>', 'the id of the run')
    .addOption(ignoredWorkspaceFlag())
    .action(lazyAction(() => import('../commands/cancel.js')))
}
