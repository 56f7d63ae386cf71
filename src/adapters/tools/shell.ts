import { z } from 'zod'
import { timeLimitOf } from '../../domain/agent/timeout.js'
import { jsonSchemaOf, refuse, type Handling } from '../../domain/agent/tools/tool.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { DEFAULT_COMMAND_TIMEOUT } from '../../domain/run/settings.js'
import { paragraphs } from '../../domain/text.js'
import { recordsOf, startProcess, stopProcess } from '../shell/background/calls.js'
import { ownerOf } from '../shell/background/registry.js'
import { requireShell, runCommand } from '../shell/run-command.js'
import { defineTool, type ToolContext } from './tool.js'

const BASICS =
  'Each command starts afresh in the root of the workspace, so cd and variables do not carry over, and nothing can answer a prompt. Long output is shortened, and saved whole in a file.'

const READ_ONLY = `Run a command in a simulated, read-only bash, to explore the workspace. Search with rg -n, list with ls or find, read a part of a file with sed -n 'FROM,TOp', and see history with git log, diff, show or blame. It cannot run programs such as node, python or tests. ${BASICS}`

const SCRATCH = `Run a command in a simulated bash, whose root is the workspace. It has text tools such as rg, sed, awk and jq, and can write files. It has no git or network, and cannot run programs such as node or python. ${BASICS}`

const REAL = `Run a bash command and get its output. Use it to search (rg -n), build, test and run git. Pass flags such as --yes, and avoid watch modes. ${BASICS} Whatever a command starts is killed when it ends, even with & or nohup. For a server or a watcher, set background: true. Your later commands then reach it on localhost; wait for it with curl -s --retry 20 --retry-connrefused --retry-delay 1. End it with stop, since ps and kill may not see it. You are told if it exits. It may be killed when you finish, so tell the user how to start it. Checks cannot reach it, so a test must start its own server.`

const foreground = z.object({
  command: z.string().min(1).describe('The bash command'),
  timeout: z
    .number()
    .min(0)
    .optional()
    .describe("Seconds after which to stop it, if sooner than the run's time limit"),
})

const withProcesses = foreground.extend({
  background: z
    .boolean()
    .optional()
    .describe(
      "Return at once, with the process's id and the file that gets its output. It has no time limit",
    ),
  stop: z
    .int()
    .min(0)
    .optional()
    .describe(
      'The id of a background process to stop before the command runs. To only stop it, give the command "true"',
    ),
})
type Input = z.infer<typeof withProcesses>

const NO_PROCESSES = {
  readOnly: 'Not run: this shell is read-only, as in plan mode, and has no background processes.',
  scratch:
    'Not run: the shell of a scratch workspace is simulated, and has no background processes. They need a run in a real folder.',
}

const withDefaultCommand = (input: unknown): unknown => {
  const { stop, command } = input as Partial<Input>
  return stop && !command ? { ...(input as object), command: 'true' } : input
}

async function runInput({ command, timeout, background }: Input, context: ToolContext): Promise<ToolResult> {
  if (background) {
    const started = await startProcess(command, context)
    const ignored = timeout ? 'The timeout was ignored: a background process has no time limit.' : undefined
    return { ...started, text: paragraphs(started.text, ignored) }
  }
  const { workspace, access, agent, settings } = context
  // Only this host can find that its earlier worker died with processes, and record that for the others.
  if (context.membership && access === 'write') await recordsOf(context)
  const limit = timeLimitOf(timeout, settings.commandTimeout ?? DEFAULT_COMMAND_TIMEOUT)
  return runCommand(command, { workspace, access, agent, owner: ownerOf(context), limit }, context)
}

export const shellTool = defineTool({
  name: '__shell__',
  description: REAL,
  parameters: z.preprocess(withDefaultCommand, withProcesses),
  isOfferedTo: () => true,
  definitionFor: ({ writes, scratch }) =>
    writes && !scratch
      ? { parameters: jsonSchemaOf(withProcesses) }
      : { description: writes ? SCRATCH : READ_ONLY, parameters: jsonSchemaOf(foreground) },
  readOnly: false,
  idempotent: ({ access }) => access === 'read',
  summarize({ command, background, stop }) {
    const stopping = typeof stop === 'number' && stop > 0 ? `stop process ${stop}` : undefined
    if (stopping && (!command || command === 'true')) return `shell: ${stopping}`
    const how = [stopping, background === true && 'background'].filter(Boolean).join(', ')
    return typeof command === 'string' ? `shell${how && ` (${how})`}: ${command}` : undefined
  },
  handle({ background, stop }, { access, workspace }): Handling {
    if (!background && !stop) return { kind: 'tool' }
    if (access !== 'write') return refuse(NO_PROCESSES.readOnly)
    return workspace.scratch
      ? refuse(NO_PROCESSES.scratch)
      : { kind: 'tool', ...(background && { startsProcess: true }) }
  },
  requireReady: (context) => requireShell(context, context),
  async run(input, context) {
    const stopped = input.stop ? await stopProcess(input.stop, context) : undefined
    if (stopped && (stopped.isError || input.command === 'true')) return stopped
    const result = await runInput(input, context)
    return stopped ? { ...result, text: paragraphs(stopped.text, result.text) } : result
  },
})
