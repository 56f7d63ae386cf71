import { Option, type Command } from 'commander'
import type { SourceConfig } from '../../domain/research/sources.js'
import type { StartFlags } from './agent.js'
import { lazily, notBlank, withSettings, withStart, workspaceFlag } from './common.js'

export interface ResearchFlags extends StartFlags, Pick<SourceConfig, 'search'> {
  sources?: string[]
  brief?: string
  depth?: string
  out?: string
  planOnly?: boolean
  continue?: string
  includeDomain?: string[]
  excludeDomain?: string[]
}

/** Research runs no commands. It takes these so that a script can give them to every command. */
const NEEDLESS = [
  '--max-turns',
  '--command-timeout',
  '--sandbox',
  '--allow-network',
  '--approve-tools',
  '--mcp-config',
]

const repeatable = (text: string, earlier: string[] = []): string[] => [...earlier, notBlank(text)]

export function addResearchCommand(program: Command): void {
  const command = program
    .command('research')
    .description('research a question in rounds, and write a report with checked quotes')
    .argument('[question]', 'what to find out; with --continue, what to add or look at again')
    .option('--brief <file>', 'start from a brief.json, in place of a question', notBlank)
    .option('--depth <depth>', 'executive, standard (default), comprehensive or deep_dive', notBlank)
    .option(
      '--sources <path-or-url>',
      'a file, folder, URL, api:URL, SQLite file or postgres:// URL (repeatable)',
      repeatable,
    )
    .addOption(new Option('--search <service>', 'search the web too').choices(['searxng', 'brave', 'tavily']))
    .option('--include-domain <domain>', 'take search results only from here (repeatable)', repeatable)
    .option('--exclude-domain <domain>', 'take no search results from here (repeatable)', repeatable)
    .option('--out <dir>', 'the folder for the state and the report (default: research/<question>)', notBlank)
    .option('--plan-only', 'stop once the plan is written')
    .addOption(
      new Option('--continue <dir>', 'go on with the research in this folder')
        .argParser(notBlank)
        .conflicts('out'),
    )
    .addOption(workspaceFlag('where research/ is made (default: here)'))
    .action(lazily(() => import('../commands/research.js')))
  for (const option of withSettings(withStart(command)).options)
    if (NEEDLESS.includes(option.long ?? '')) option.hideHelp()
}
