import type { Command } from 'commander'
import type { StartFlags } from './agent.js'
import {
  lazyAction,
  listFlag,
  notBlank,
  wholeNumber,
  withSettings,
  withStart,
  workspaceFlag,
} from './common.js'
import { addResumeCommand } from './runs.js'

export interface ProjectFlags extends StartFlags {
  parallel?: number
  commit?: boolean
  from?: string[]
}

export function addProjectCommands(program: Command): void {
  const project = program
    .command('project')
    .description('plan a goal as sessions, and run them in parallel, each with a check')
  const command = (name: string) => project.command(name).addOption(workspaceFlag())
  const startCommand = (name: string) => withSettings(withStart(command(name)))
  const sessionCommand = (name: string) =>
    startCommand(name).option('--commit', 'make one git commit for each session')
  const PARALLEL = ['--parallel <n>', 'how many sessions work at once (default: 4)', wholeNumber] as const

  project.commandsGroup('Do the work:')

  startCommand('plan')
    .description('plan a goal, or revise the plan, and ask for your review')
    .argument('[goal]', 'what to achieve; optional with --from')
    .addOption(listFlag('from', '--from <file>', 'a specification, research folder or task list', notBlank))
    .action(lazyAction(() => import('../commands/project/plan.js')))

  sessionCommand('next')
    .description('run one ready session, preferring one that is partly done')
    .action(lazyAction(() => import('../commands/project/next.js')))

  sessionCommand('run')
    .description('run every session that can be run')
    .option(...PARALLEL)
    .action(lazyAction(() => import('../commands/project/run.js')))

  sessionCommand('recover')
    .description('diagnose a blocked session or a failing check, and propose a way on')
    .argument('[session]', 'the session (default: the first blocked one)')
    .option(...PARALLEL)
    .action(lazyAction(() => import('../commands/project/recover.js')))

  addResumeCommand(project)

  project.commandsGroup('Read the plan:')

  command('status')
    .description('show progress, what is ready, what blocks what, and the critical path')
    .action(lazyAction(() => import('../commands/project/status.js')))

  command('validate')
    .description('check .ctx/plan.md and the briefs, and list every problem with its line')
    .action(lazyAction(() => import('../commands/project/validate.js')))

  command('graph')
    .description('draw the dependencies')
    .option('--mermaid', 'as a Mermaid flowchart')
    .action(lazyAction(() => import('../commands/project/graph.js')))

  project.commandsGroup('Tidy up:')

  command('abandon')
    .description('abandon the plan; its files and all work are kept')
    .action(lazyAction(() => import('../commands/project/abandon.js')))

  command('archive')
    .description('mark a finished phase as archived')
    .argument('<phase>', 'the number of the phase')
    .action(lazyAction(() => import('../commands/project/archive.js')))

  project.helpCommand('help [command]', 'show the flags of a command')
}
