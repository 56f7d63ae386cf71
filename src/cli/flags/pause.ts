import type { Command } from 'commander'
import { lazily, needlessWorkspaceFlag } from './common.js'

export function addPauseCommand(program: Command): void {
  program
    .command('pause')
    .description("stop a run's work until `resume`")
    .argument('<run>', 'the id of the run')
    .addOption(needlessWorkspaceFlag())
    .action(lazily(() => import('../commands/pause.js')))
}
