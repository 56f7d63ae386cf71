import { Option, type Command } from 'commander'
import type { SourceConfig } from '../../domain/research/sources.js'
import type { StartFlags } from './agent.js'
import { hideExecutors, lazyAction, notBlank, withSettings, withStart, workspaceFlag } from './common.js'

export interface ResearchFlags extends StartFlags, Pick<SourceConfig, 'search'> {
  sources?: string[]
  brief?: string
  audit?: string
  depth?: string
  out?: string
  planOnly?: boolean
  continue?: string
  includeDomain?: string[]
  excludeDomain?: string[]
}

/** Research runs no shell commands. It accepts these so that a script can pass them to every command. */
const IGNORED_FLAGS = [
  '--max-turns',
  '--command-timeout',
  '--sandbox',
  '--allow-network',
  '--allow-host',
  '--approve-tools',
  '--mcp-config',
]

const repeatable = (text: string, earlier: string[] = []): string[] => [...earlier, notBlank(text)]

export function addResearchCommand(program: Command): void {
  const command = program
    .command('research')
    .description('research a question in rounds, and write a report with checked claims')
    .argument('[question]', 'what to find out; with --continue, what to add or look at again')
    .option('--brief <file>', 'start from a brief.json, in place of a question', notBlank)
    .option('--depth <depth>', 'executive, standard (default), comprehensive or deep_dive', notBlank)
    .option(
      '--sources <path-or-url>',
      'a file, folder, URL, api:URL, SQLite file or postgres:// URL (repeatable)',
      repeatable,
    )
    .addOption(new Option('--search <service>', 'search the web too').choices(['searxng', 'brave', 'tavily']))
    .option('--include-domain <domain>', 'take search results only from this domain (repeatable)', repeatable)
    .option('--exclude-domain <domain>', 'take no search results from this domain (repeatable)', repeatable)
    .option('--out <dir>', 'the folder for the state and the report (default: research/<question>)', notBlank)
    .option('--plan-only', 'stop once the plan is written')
    .addOption(
      new Option('--continue <dir>', 'continue the research in this folder')
        .argParser(notBlank)
        .conflicts('out'),
    )
    .addOption(
      new Option(
        '--audit <file>',
        'check a JSON list of { claim, quote, question? }, such as a findings.json',
      )
        .argParser(notBlank)
        .conflicts(['brief', 'continue', 'sources', 'search', 'out', 'planOnly', 'depth', 'detach']),
    )
    .addOption(workspaceFlag('where research/ is made (default: here)'))
    .action(lazyAction(() => import('../commands/research.js')))
  for (const option of hideExecutors(withSettings(withStart(command))).options)
    if (IGNORED_FLAGS.includes(option.long ?? '')) option.hideHelp()
}
