import { isIP } from 'node:net'
import { InvalidArgumentError, type Command } from 'commander'
import { withCeiling, type CeilingFlags } from './ceiling.js'
import { agentFlag, lazyAction, notBlank, type HiveFlags } from './common.js'

export interface ServiceFlags extends HiveFlags, CeilingFlags {
  model?: string
}

export interface ServeFlags extends ServiceFlags {
  port: number
  bind: string
  origin?: string[]
}

function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text)
  throw new InvalidArgumentError('Give a port up to 65535, or 0 for any free one.')
}

function ipAddress(text: string): string {
  if (isIP(text)) return text
  throw new InvalidArgumentError('Give an IP address of this machine, or 0.0.0.0 for all of them.')
}

function moreOrigins(text: string, earlier: string[] = []): string[] {
  if (/^https?:\/\/[^/?#@*]+\/?$/i.test(text) && URL.canParse(text)) return [...earlier, text]
  throw new InvalidArgumentError('Give a scheme and a host with no path, such as https://waggle.example.com.')
}

/** The flags that `serve` and `mcp` share. */
export const withService = (command: Command): Command =>
  withCeiling(command, 'a folder that runs may work in; here, unless given')
    .option('--model <provider:model>', 'the model of runs that name none (default: WAGGLE_MODEL)', notBlank)
    .option('--task-queue <name>', 'send runs to the workers of this queue, and run no step here', notBlank)
    .addOption(agentFlag())

export function addServeCommand(program: Command): void {
  const command = program
    .command('serve')
    .description('keep runs going, and serve a page and an HTTP API for them')
    .option('--port <port>', 'the port to listen on; 0 picks a free one', portNumber, 8737)
    .option('--bind <address>', 'the address to listen on', ipAddress, '127.0.0.1')
    .option(
      '--origin <url>',
      'another address that it is reached at, as through a proxy (repeatable)',
      moreOrigins,
    )
  withService(command).action(lazyAction(() => import('../commands/serve.js')))
}
