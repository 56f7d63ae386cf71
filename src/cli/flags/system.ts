import { isIP } from 'node:net'
import { InvalidArgumentError, type Command } from 'commander'
import { withCeiling, type CeilingFlags } from './ceiling.js'
import {
  agentFlag,
  lazyAction,
  notBlank,
  wholeNumber,
  withExecutors,
  withModelOptions,
  workspaceFlag,
  type HiveFlags,
} from './common.js'

export interface WorkerFlags extends HiveFlags, CeilingFlags {
  taskQueue: string
  maxModelCalls: number
  grace: number
  metrics?: string
}

const SECONDS: Partial<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 }

function milliseconds(age: string): number {
  const [, amount, unit = ''] = /^(\d{1,6}) ?([a-z])$/.exec(age) ?? []
  const seconds = SECONDS[unit]
  if (seconds) return Number(amount) * seconds * 1000
  throw new InvalidArgumentError('Give a number and s, m, h, d or w, such as 30d.')
}

function graceSeconds(text: string): number {
  if (/^\d{1,5}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Give whole seconds, such as 30.')
}

function listenAddress(text: string): string {
  const [, address = '127.0.0.1', port] = /^(?:([\d.]+|\[.+\]):)?([1-9]\d*)$/.exec(text) ?? []
  if (Number(port) < 65_536 && isIP(address.replace(/[[\]]/g, ''))) return `${address}:${Number(port)}`
  throw new InvalidArgumentError('Give a port, or an IP address and a port, such as 0.0.0.0:9464.')
}

export function addSystemCommands(program: Command): void {
  program.commandsGroup('Set-up:')

  withModelOptions(
    withExecutors(program.command('doctor'))
      .description('check the set-up, and start no run')
      .option('--model <provider:model>', 'the model to check', notBlank)
      .addOption(workspaceFlag('the folder whose config to show (default: here)')),
  )
    .option('--try', 'call the model twice, to see what it and its server can do')
    .option('--mcp-config <file>', 'start the MCP servers of this file, to list their tools', notBlank)
    .action(lazyAction(() => import('../commands/doctor.js')))

  program
    .command('ui')
    .description('print the address of the Temporal UI')
    .action(lazyAction(() => import('../commands/ui.js')))

  const worker = program
    .command('worker')
    .description('serve the runs that clients send to a queue')
    .option(
      '--task-queue <name>',
      'the queue to serve',
      notBlank,
      process.env.WAGGLE_TASK_QUEUE?.trim() || 'waggle',
    )
    .option('--host <name>', "this host's name, which is saved in WAGGLE_HOME", notBlank)
    .option('--max-model-calls <n>', 'the maximum number of concurrent model calls', wholeNumber, 16)
    .option('--grace <seconds>', 'how long running steps get to finish on shutdown', graceSeconds, 30)
    .option('--metrics <[address:]port>', 'serve Prometheus metrics, by default on 127.0.0.1', listenAddress)
  withCeiling(worker, 'hold runs to this folder, and to what the flags below allow')
    .addOption(agentFlag())
    .action(lazyAction(() => import('../commands/worker.js')))

  program
    .command('prune')
    .description('remove old finished runs and their stored data')
    .argument('[runs...]', 'remove only these, whatever their age')
    .option('--older-than <age>', 'how long ago a run must have ended (default: 30d)', milliseconds)
    .option('--dry-run', 'list what would be removed, and remove nothing')
    .action(lazyAction(() => import('../commands/prune.js')))

  program
    .command('down')
    .description('stop the embedded Temporal server; runs are kept')
    .action(lazyAction(() => import('../commands/down.js')))

  program.helpCommand('help [command]', 'show the flags of a command')
}
