import type { Command } from 'commander'
import {
  hideExecutors,
  lazyAction,
  notBlank,
  withSettings,
  withStart,
  workspaceFlag,
  type RunFlags,
} from './common.js'

export interface StartFlags extends RunFlags {
  id?: string
}

export interface AgentFlags extends StartFlags {
  outputSchema?: string
  check?: string[]
  image?: string[]
  isolated?: boolean
}

const OUTPUT_SCHEMA = [
  '--output-schema <file>',
  'a JSON Schema for the object that the agent must return',
  notBlank,
] as const

export const CHECK = [
  '--check <command>',
  'a command that must pass at the end; failures go back to the agent (repeatable)',
  (command: string, earlier: string[] = []) => [...earlier, notBlank(command)],
] as const

export const IMAGE = [
  '--image <file>',
  'a PNG, JPEG, GIF or WebP for the model to look at (repeatable)',
  (file: string, earlier: string[] = []) => [...earlier, notBlank(file)],
] as const

export const ISOLATED = ['--isolated', 'work in a copy, and land the change once it is checked'] as const
const IN_PLACE = ['--no-isolated', 'work in the folder itself, whatever a config file says'] as const

export function addAgentCommands(program: Command): void {
  program.commandsGroup('Start a run:')
  const startCommand = (name: string) =>
    withSettings(withStart(program.command(name).addOption(workspaceFlag()))).option(...IMAGE)

  startCommand('run')
    .description('plan, wait for your review, then execute')
    .argument('<task>', 'what to do')
    .option('--no-plan', 'start work at once, with no plan or review')
    .option(...CHECK)
    .option(...ISOLATED)
    .option(...IN_PLACE)
    .option(...OUTPUT_SCHEMA)
    .action(lazyAction(() => import('../commands/run.js')))

  hideExecutors(startCommand('plan'))
    .description('study the workspace read-only, and write .hive/plan.md')
    .argument('<task>', 'what to plan')
    .option(...OUTPUT_SCHEMA)
    .action(lazyAction(() => import('../commands/plan.js')))

  startCommand('execute')
    .description('carry out .hive/plan.md')
    .argument('[note]', 'what else the agent should know')
    .option(...CHECK)
    .option(...ISOLATED)
    .option(...IN_PLACE)
    .option(...OUTPUT_SCHEMA)
    .action(lazyAction(() => import('../commands/execute.js')))

  startCommand('continue')
    .description('reply to a run: a follow-up with its conversation, or a note while it works')
    .usage('[options] [run] <text>')
    .argument('[run]', 'the id of the run (default: the latest of the workspace)')
    .argument('[text]', 'your message')
    .option('--plan', 'make a plan to review first')
    .option('--no-plan', 'start work at once, even if the run only planned')
    .option(...CHECK)
    .option(...ISOLATED)
    .action(lazyAction(() => import('../commands/continue.js')))
}
