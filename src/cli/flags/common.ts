import { resolve } from 'node:path'
import { InvalidArgumentError, Option, type Command } from 'commander'
import { EFFORTS } from '../../domain/agent/effort.js'
import { readHost } from '../../domain/network/hosts.js'
import type { Settings } from '../../domain/run/settings.js'
import { backgroundLog, finish } from '../background/handoff.js'
import type { CommandResult } from '../exit.js'

export interface HiveFlags {
  agent?: string
  taskQueue?: string
  host?: string
}

export interface WorkspaceFlags {
  workspace?: string
}

export type RunFlags = HiveFlags & WorkspaceFlags & Settings

/** An action that loads its command only when it runs, and exits with the command's report. */
export const lazyAction =
  <Args extends unknown[]>(load: () => Promise<{ default: (...args: Args) => Promise<CommandResult> }>) =>
  async (...args: Args): Promise<void> => {
    // Commander's last two arguments are the flags and the command.
    const { detach } = args.at(-2) as { detach?: boolean }
    const report =
      detach && !backgroundLog
        ? (await import('../background/spawn.js')).detach()
        : (await load()).default(...args)
    await finish(await report)
  }

export function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Give a whole number above 0.')
}

export function dollars(text: string): number {
  const amount = /^\$?\d*\.?\d+$/.test(text) ? Number(text.replace('$', '')) : 0
  if (amount > 0) return amount
  throw new InvalidArgumentError('Give US dollars above 0, such as 2.50.')
}

/** Rejects a blank value, so that an unset shell variable does not silently select the default. */
export function notBlank(text: string): string {
  if (text.trim() !== '') return text
  throw new InvalidArgumentError('Give a value, or leave the flag out.')
}

function host(text: string): string {
  const read = readHost(text)
  if ('problem' in read) throw new InvalidArgumentError(read.problem)
  return read.entry
}

/** A flag that names one item each time, and whose setting is the list `name`. */
export const listFlag = (name: string, flag: string, help: string, parse: (text: string) => string): Option =>
  Object.assign(
    new Option(flag, `${help} (repeatable)`).argParser((text, earlier?: string[]) => [
      ...(earlier ?? []),
      parse(text),
    ]),
    { attributeName: () => name },
  )

/** The flags for the sandbox and the network. */
export const withAccess = (command: Command): Command =>
  command
    .addOption(new Option('--sandbox <mode>', 'whether commands run in a sandbox').choices(['on', 'off']))
    .option('--allow-network', 'let sandboxed commands use the network')
    .addOption(
      listFlag(
        'allowHosts',
        '--allow-host <host>',
        'let sandboxed commands reach this host: example.com, *.example.com or localhost:PORT',
        host,
      ),
    )

export const withExecutors = (command: Command): Command =>
  command
    .addOption(
      listFlag(
        'executor',
        '--executor <name>',
        'the agent that does the work: opencode, gemini, acp:COMMAND or waggle; a brief may name a later one',
        notBlank,
      ),
    )
    .addOption(
      listFlag(
        'executorEnv',
        '--executor-env <name>',
        'give an outside agent this secret variable',
        notBlank,
      ),
    )

/** For a command that does no work. It still parses them, so that the refusal can say why. */
export function hideExecutors(command: Command): Command {
  for (const option of command.options) if (option.long?.startsWith('--executor')) option.hideHelp()
  return command
}

export const mcpConfigFlag = (): Option =>
  new Option('--mcp-config <file>', 'a JSON file with mcpServers, to use as tools').argParser((file) =>
    resolve(notBlank(file)),
  )

/** Runs before the command, and not as the flag's parser, so that `--help` need not load the schema. */
async function parseModelInfo(command: Command): Promise<void> {
  const { modelInfo } = command.opts<{ modelInfo?: string[] }>()
  if (!modelInfo) return
  const { readModelInfo } = await import('../../domain/run/model-info.js')
  command.setOptionValue('modelInfo', readModelInfo(modelInfo.join(';'), '--model-info'))
}

export const withModelOptions = (command: Command): Command =>
  command
    .addOption(
      new Option('--effort <level>', 'how hard models reason (default: WAGGLE_EFFORT)').choices(EFFORTS),
    )
    .option(
      '--model-info <facts>',
      'a window and prices for a million tokens: "provider:model window=200000 input=3 output=15" (repeatable)',
      (facts, earlier?: string[]) => [...(earlier ?? []), notBlank(facts)],
    )
    .hook('preAction', parseModelInfo)

export const workspaceFlag = (description = 'the folder to work in (default: here)'): Option =>
  new Option('--workspace <dir>', description).argParser(notBlank)

/** For commands that name a run, which has its own workspace. Accepted so that a script can pass it to every command. */
export const ignoredWorkspaceFlag = (): Option => workspaceFlag().hideHelp()

export const agentFlag = (): Option =>
  new Option('--agent <module>', 'a module whose default export is a Hive or its config').argParser(notBlank)

/** The flags of every command that starts a run. */
export const withStart = (command: Command): Command =>
  command
    .option('--id <run>', 'the id of the run', notBlank)
    .option(
      '--task-queue <name>',
      'send the run to the workers of this queue (default: WAGGLE_TASK_QUEUE)',
      notBlank,
    )
    .option('--host <name>', 'the worker host that has the workspace (default: detected)', notBlank)

const withModelsAndLimits = (command: Command): Command =>
  withModelOptions(
    command.option(
      '--model <provider:model>',
      'the model (default: WAGGLE_MODEL, or chosen by the API key that is set)',
      notBlank,
    ),
  )
    .option('--plan-model <provider:model>', 'the model that plans (default: --model)', notBlank)
    .option('--sub-agent-model <provider:model>', 'the model of sub-agents (default: --model)', notBlank)
    .option(
      '--judge-model <provider:model>',
      'the model that judges the claims of research (default: --model)',
      notBlank,
    )
    .option('--max-cost <dollars>', 'park the run once it and its children have spent this', dollars)
    .option(
      '--max-tokens <n>',
      'park the run once it and its children have used this many tokens',
      wholeNumber,
    )
    .option(
      '--max-turns <n>',
      'model calls that one agent may make (default: 50), or steps of an executor (200)',
      wholeNumber,
    )
    .option('--max-context-tokens <n>', 'the most tokens that a request may have', wholeNumber)
    .option('--command-timeout <seconds>', 'how long one command may take (default: 600)', wholeNumber)

export const approveToolsFlag = (): Option =>
  new Option(
    '--approve-tools <names>',
    'ask before each call of these tools, such as shell,write,edit',
  ).argParser((names) =>
    notBlank(names)
      .split(',')
      .map((name) => notBlank(name).trim()),
  )

/** The flags of every command that starts or resumes a run. */
export const withSettings = (command: Command): Command =>
  withAccess(withExecutors(withModelsAndLimits(command)))
    .addOption(approveToolsFlag())
    .addOption(mcpConfigFlag())
    .option('-y, --yes', 'approve plans, and take the first option of each question')
    // On a reply command, `--detach` would do nothing without `--resume`.
    .addOption(new Option('--detach', 'run in the background').implies({ resume: true }))
    .addOption(agentFlag())
