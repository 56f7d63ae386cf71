import type { Command } from 'commander'
import type { Settings } from '../../domain/run/settings.js'
import { backgroundLog } from '../background/handoff.js'
import { approveToolsFlag, dollars, lazyAction } from './common.js'
import { withService, type ServiceFlags } from './serve.js'

export type McpFlags = ServiceFlags & Pick<Settings, 'yes' | 'maxCost' | 'approveTools'>

export function addMcpCommand(program: Command): void {
  withService(
    program.command('mcp').description('let another agent start and read runs, as an MCP server on stdio'),
  )
    .option('--max-cost <dollars>', 'the cap of each run, which the calling agent cannot raise', dollars)
    .addOption(approveToolsFlag())
    .option('-y, --yes', 'let the calling agent start runs with `yes`, which approves their plans')
    .action(
      lazyAction<[McpFlags]>(() =>
        backgroundLog ? import('../commands/mcp.js') : import('../background/relay.js'),
      ),
    )
}
