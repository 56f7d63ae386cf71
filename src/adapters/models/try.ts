/** Makes one real tool call and one structured reply, and says what the model and its server can do. */
import { z } from 'zod'
import { callsOf, textOf, type ModelRequest } from '../../domain/agent/messages.js'
import { jsonSchemaOf } from '../../domain/agent/tools/tool.js'
import { StepError } from '../../domain/errors.js'
import { modelInfoFlag } from '../../domain/run/model-info.js'
import { readProposal } from '../../domain/run/proposals.js'
import type { Settings } from '../../domain/run/settings.js'
import { count, oneLine } from '../../domain/text.js'
import type { Env } from '../secrets.js'
import { howToPrice, isPriced } from './cost.js'
import { callModel } from './index.js'
import { contextWindow, servedModel, serverWindow, smallWindowWarning } from './window.js'

export interface Finding {
  name: string
  ok: boolean
  detail: string
  /** Runs will work, but worse than they could. */
  warning?: true
}

const good = (name: string, detail: string): Finding => ({ name, ok: true, detail })
const weak = (name: string, detail: string): Finding => ({ name, ok: true, detail, warning: true })
const bad = (name: string, detail: string): Finding => ({ name, ok: false, detail })

const TURN_TOOLS_ON =
  'Have the server parse calls (llama-server: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or choose a model that is trained to call tools.'

const readSchema = z.object({ path: z.string().describe('The path of the file') })
const TOOL_REQUEST: ModelRequest = {
  system: 'You work in a project folder, and use your tools to do so.',
  messages: [{ role: 'user', text: 'Read the file notes.txt with the read_file tool.' }],
  tools: [{ name: 'read_file', description: 'Read a file.', parameters: jsonSchemaOf(readSchema) }],
}

// The prompt does not name the fields, so only a server that uses the schema can give them.
const answerSchema = z.object({ colour: z.string(), certainty: z.enum(['sure', 'unsure']) })
const JSON_REQUEST: ModelRequest = {
  system: 'Reply with JSON only.',
  messages: [{ role: 'user', text: 'What does a ripe banana look like?' }],
  tools: [],
  responseSchema: jsonSchemaOf(answerSchema),
}

type Ask = (request: ModelRequest) => Promise<Awaited<ReturnType<typeof callModel>> & { rules: string[] }>

async function tryTools(ask: Ask, parsesNoCalls: boolean): Promise<Finding[]> {
  const started = Date.now()
  const { parts, tokens, rules, problem } = await ask(TOOL_REQUEST)
  const seconds = ((Date.now() - started) / 1000).toFixed(1)
  const [call] = callsOf(parts)
  const thinks = parts.some(({ type, ...part }) => type === 'reasoning' && 'text' in part && part.text.trim())
  const reply =
    tokens.inputTokens > 0
      ? good(
          'reply',
          `${count(tokens.outputTokens, 'token')} in ${seconds} s${thinks ? ', with reasoning' : ''}`,
        )
      : weak('reply', `Came in ${seconds} s with no token counts, so caps and compaction go by estimates.`)

  if (!call) {
    const what = problem ? 'wrote a call that could not be read' : 'made no call'
    return [reply, bad('tools', `It ${what}: "${oneLine(textOf(parts), 120)}" ${TURN_TOOLS_ON}`)]
  }
  if (call.name !== 'read_file' || !readSchema.safeParse(call.input).success) {
    const made = oneLine(`${call.name} ${call.unreadable ?? JSON.stringify(call.input)}`, 120)
    return [reply, bad('tools', `Its call does not fit the tool (${made}). Choose a stronger model.`)]
  }
  if (parsesNoCalls) {
    const fix = 'A model whose template has calls will do better.'
    return [
      reply,
      weak(
        'tools',
        `Its chat template has no tool calls, so Waggle gets them by constrained decoding. ${fix}`,
      ),
    ]
  }
  return rules.includes('textCall')
    ? [reply, weak('tools', `It writes its calls as text, which Waggle can read. ${TURN_TOOLS_ON}`)]
    : [reply, good('tools', 'It made a valid call')]
}

async function tryJson(ask: Ask): Promise<Finding[]> {
  const { parts, rules } = await ask(JSON_REQUEST)
  const isValid = readProposal(textOf(parts), answerSchema).value !== undefined
  const fix =
    'Project plans and research work best on a server that enforces schemas, as llama-server, Ollama, vLLM and LM Studio do.'
  if (!isValid)
    return [bad('json', `Its reply does not follow the schema: "${oneLine(textOf(parts), 120)}" ${fix}`)]
  return rules.includes('schemaInPrompt')
    ? [weak('json', `The server refuses a response schema, but the model follows one in its prompt. ${fix}`)]
    : [good('json', 'The server took a response schema, and the reply follows it')]
}

async function findWindow(model: string, settings: Settings, env: Env): Promise<Finding> {
  const [tokens, warning] = [
    await contextWindow(model, settings, env),
    await smallWindowWarning(model, settings, env),
  ]
  if (warning) return weak('window', warning)
  if (!tokens) return weak('window', `Not known. State it with ${modelInfoFlag(model, 'window=N')}.`)
  const source = settings.modelInfo?.[model]?.window
    ? 'as you stated'
    : (await serverWindow(model, settings, env))
      ? 'as the server reports'
      : 'from the bundled data'
  return good('window', `${count(tokens, 'token')}, ${source}`)
}

export async function tryModel(model: string, settings: Settings, env: Env): Promise<Finding[]> {
  const notices = new Set<string>()
  const ask: Ask = async (request) => {
    const rules: string[] = []
    const reply = await callModel({
      ...{ model, env, signal: new AbortController().signal },
      request: { ...request, effort: settings.effort },
      onAdjust: (rule) => rules.push(rule),
      onEffortRefused: (notice) => notices.add(notice),
    })
    return { ...reply, rules }
  }

  const { parsesNoCalls = false } = (await servedModel(model, env)) ?? {}
  const findings: Finding[] = []
  for (const [name, trial] of Object.entries({ tools: tryTools, json: tryJson })) {
    try {
      findings.push(...(await trial(ask, parsesNoCalls)))
    } catch (error) {
      if (!(error instanceof StepError)) throw error
      // Any other failure would only be repeated.
      if (error.reason !== 'bad_request') return [...findings, bad('reply', error.message)]
      findings.push(bad(name, error.message))
    }
  }
  const price = (await isPriced(model, settings.modelInfo))
    ? good('price', 'Known, so --max-cost can hold')
    : good('price', `Not known, which matters only for --max-cost. ${howToPrice(model)}.`)
  const effort = [...notices].map((notice) => weak('effort', notice))
  return [...findings, ...effort, await findWindow(model, settings, env), price]
}
