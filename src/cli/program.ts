// Whatever this file imports is loaded for `--help` too. Commands import the engine when they run.
import { Command } from 'commander'
import { finish } from './background/handoff.js'
import { failureReport, isHelp } from './failure.js'
import { addAgentCommands } from './flags/agent.js'
import { conversationCommand, namesNoCommand } from './flags/conversation.js'
import { addMcpCommand } from './flags/mcp.js'
import { addPauseCommand } from './flags/pause.js'
import { addProjectCommands } from './flags/project.js'
import { addReplyCommands } from './flags/replies.js'
import { addResearchCommand } from './flags/research.js'
import { addRunCommands } from './flags/runs.js'
import { addServeCommand } from './flags/serve.js'
import { addSystemCommands } from './flags/system.js'
import { VERSION } from './version.js'

const FOOTER = `
Exit codes: 0 done, 1 failed or interrupted, 2 bad input, 3 waiting for a person.
Start with \`waggle doctor\`, then \`waggle run "your task"\`.
With no command, at a terminal, \`waggle\` opens a conversation. It takes the settings of \`waggle run\`.`

const program = new Command('waggle')
  .description('LLM agents that plan first and act second, as durable Temporal workflows.')
  .option('--json', 'print one JSON object on stdout')
  .version(VERSION)
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ writeErr: () => undefined })
  .addHelpText('after', FOOTER)
  .exitOverride()

addAgentCommands(program)
addProjectCommands(program)
addResearchCommand(program)
addReplyCommands(program)
addRunCommands(program)
addPauseCommand(program)
addServeCommand(program)
addMcpCommand(program)
addSystemCommands(program)

const fail = (error: unknown) => finish(failureReport(error, program))

export async function main(): Promise<void> {
  // Ignore write errors such as EPIPE from `| head`, so that they do not stop a run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined)
  process.on('uncaughtException', (error) => void fail(error))

  const command = namesNoCommand(program, process.argv.slice(2)) ? conversationCommand(program) : program
  await command.parseAsync().catch((error: unknown) => (isHelp(error) ? undefined : fail(error)))
}
