import type { Command } from 'commander'
import { lazyAction, ignoredWorkspaceFlag } from './common.js'

export function addPauseCommand(program: Command): void {
  program
    .command('pause')
    .description("stop a run's work until `resume`")
    .argument('<run>', 'the id of the run')
    .addOption(ignoredWorkspaceFlag())
    .action(lazyAction(() => import('../commands/pause.js')))
}
