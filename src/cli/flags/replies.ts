import type { Command } from 'commander'
import { lazyAction, ignoredWorkspaceFlag, notBlank, withSettings, type RunFlags } from './common.js'

export interface ReplyFlags extends RunFlags {
  resume?: boolean
}

export interface ReviewFlags extends ReplyFlags {
  plan?: string
}

export function addReplyCommands(program: Command): void {
  program.commandsGroup('Reply to a run:')
  const reply = (name: string) =>
    withSettings(
      program
        .command(name)
        .argument('<run>', 'the id of the run')
        .addOption(ignoredWorkspaceFlag())
        .option('--resume', 'resume the run after replying')
        .optionsGroup('With --resume:'),
    ).optionsGroup('Options:')
  const review = (name: string) =>
    reply(name).option(
      '--plan <hash>',
      'the hash of the plan that you read (default: the current plan)',
      notBlank,
    )

  reply('answer')
    .description('answer a question, or leave the agent a note')
    .argument('<text...>', 'the answer, or one answer for each part of the question')
    .option('--question <id>', 'which question to answer, if several are open', notBlank)
    .action(lazyAction(() => import('../commands/answer.js')))

  review('approve')
    .description('approve the plan, with your edits to .hive/plan.md')
    .argument('[notes]', 'what else the agent should know')
    .action(lazyAction(() => import('../commands/approve.js')))

  review('revise')
    .description('ask for changes to the plan')
    .argument('<notes>', 'what to change')
    .action(lazyAction(() => import('../commands/revise.js')))

  review('reject')
    .description('end the run with nothing changed')
    .action(lazyAction(() => import('../commands/reject.js')))
}
