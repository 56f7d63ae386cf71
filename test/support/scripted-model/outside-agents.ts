// Lets one script drive Waggle's own agent, opencode and gemini-cli. The script calls Waggle's tools.
import { scriptedModel, type Reply, type Seen } from './index.js'
import type { Call } from './wire.js'

type Input = Call['input']
type Dialect = Record<string, (input: Input) => [name: string, input: Input]>

const OPENCODE: Dialect = {
  __shell__: ({ command }) => ['bash', { command, description: 'Run a command' }],
  __read__: ({ path }) => ['read', { filePath: path }],
  __write__: ({ path, content }) => ['write', { filePath: path, content }],
  __edit__: ({ path, oldText, newText }) => [
    'edit',
    { filePath: path, oldString: oldText, newString: newText },
  ],
}

const GEMINI: Dialect = {
  __shell__: ({ command }) => ['run_shell_command', { command }],
  __read__: ({ path }) => ['read_file', { file_path: path }],
  __write__: ({ path, content }) => ['write_file', { file_path: path, content }],
  __edit__: ({ path, oldText, newText }) => [
    'replace',
    { file_path: path, instruction: 'Edit the file', old_string: oldText, new_string: newText },
  ],
}

const KEY = 'made-up-key-for-an-outside-agent'

function translated(reply: Reply, { tools }: Seen): Reply {
  if (typeof reply === 'string' || !reply.calls) return reply
  const dialect = tools.includes('bash') ? OPENCODE : tools.includes('run_shell_command') ? GEMINI : {}
  const calls = reply.calls.map((call) => {
    const [name, input] = dialect[call.name]?.(call.input) ?? [call.name, call.input]
    return { name, input }
  })
  return { ...reply, calls }
}

/** A request with no tools is a side call: opencode's for a title, or gemini-cli's to route or to look for a loop. */
const sideReply = ({ path }: Seen): string =>
  path.includes('generateContent')
    ? JSON.stringify({
        ...{
          complexity_reasoning: 'Scripted.',
          complexity_score: 1,
          reasoning: 'Scripted.',
          model_choice: 'flash',
        },
        ...{
          unproductive_state_analysis: 'Scripted.',
          unproductive_state_confidence: 0,
          next_speaker: 'user',
        },
      })
    : 'A title'

/** `envOf` gives the variables that point an agent at this model, as its user would set them. */
export async function modelForAgents(script: (request: Seen) => Reply | Promise<Reply>) {
  const model = await scriptedModel(
    async (request) =>
      request.tools.length === 0 ? sideReply(request) : translated(await script(request), request),
    { isLenient: true },
  )
  const provider = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${model.origin}/v1`, apiKey: '{env:SCRIPTED_API_KEY}' },
    models: {
      scripted: { tool_call: true, cost: { input: 1, output: 2 }, limit: { context: 1e6, output: 8000 } },
    },
  }
  const envOf = {
    opencode: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ model: 'double/scripted', provider: { double: provider } }),
      SCRIPTED_API_KEY: KEY,
    },
    gemini: { GEMINI_MODEL: 'gemini-2.5-flash', GOOGLE_GEMINI_BASE_URL: model.origin, GEMINI_API_KEY: KEY },
  }
  return { ...model, envOf }
}
