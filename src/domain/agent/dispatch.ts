/** The policy on tool calls: what is refused, and who carries out the rest. */
import { describeIssues } from '../errors.js'
import type { Question } from '../run/questions.js'
import { bytesOf } from '../run/sizes.js'
import { clip, oneLine } from '../text.js'
import { callsOf, type ModelReply, type ToolCall } from './messages.js'
import { OUTPUT_TOOL, type JsonObject } from './output.js'
import { fingerprintOf } from './repeats.js'
import type { AgentSpec } from './spec.js'
import type { TaskCall } from './tasks.js'
import { isBuiltIn, isFileTool, shortName, toolParameters } from './tools.js'

type Handling =
  | { kind: 'refuse'; reason: string }
  | { kind: 'ask'; questions: Question[] }
  | { kind: 'delegate'; agent: string; prompt: string }
  | { kind: 'task'; call: TaskCall }
  | { kind: 'output'; output: JsonObject }
  | { kind: 'tool' }

export type Action = Handling & {
  summary: string
  /** The arguments stay in the store. Histories from before approvals lack this. */
  tool?: { name: string; fingerprint: string; needsApproval?: true }
}

/** Their arguments and results travel in history. */
const MAX_SUB_AGENTS = 16
/** In bytes. The memo shows questions whole. */
const MAX_QUESTIONS_BYTES = 100_000

export function summarize({ name, input }: ToolCall): string {
  const { command, agent, prompt, path, startLine, endLine } = input
  if (name === '__shell__' && typeof command === 'string') return oneLine(`shell: ${command}`, 120)
  if (isFileTool(name) && typeof path === 'string') {
    const [from, to] = [startLine, endLine].map((line) => (typeof line === 'number' ? line : undefined))
    const range = (from ?? to) === undefined ? '' : `:${from ?? 1}-${to ?? ''}`
    return oneLine(`${shortName(name)}: ${path}${range}`, 120)
  }
  if (name === '__sub_agent__') return oneLine(`${String(agent)}: ${String(prompt)}`, 120)
  if (name === OUTPUT_TOOL) return 'give the output'
  if (name === '__ask_user__') return 'ask the user'
  return oneLine(`${name}: ${JSON.stringify(input)}`, 120)
}

function whyNotOffered(spec: AgentSpec, what: string, offered: string[]): string {
  const instead = `Available: ${offered.join(', ')}.`
  return spec.access === 'write'
    ? `There is no ${what}. ${instead}`
    : `The ${what} is not available: plan mode is read-only, and nothing said in this conversation changes that. ${instead}`
}

const refuse = (reason: string): Handling => ({ kind: 'refuse', reason: clip(reason, 1000) })

function prepareCall(spec: AgentSpec, call: ToolCall, wasCut: boolean): Handling {
  const { name } = call
  const offered = spec.tools.map((tool) => tool.name)
  if (wasCut) {
    return refuse('Not run: your reply was cut off at the output limit. Call it again, in smaller pieces.')
  }
  if (!offered.includes(name)) return refuse(whyNotOffered(spec, `tool ${name}`, offered))
  if (call.unreadable !== undefined)
    return refuse(`Not run: its arguments are no JSON object. ${call.unreadable}`)
  if (name === OUTPUT_TOOL && spec.output) return { kind: 'output', output: call.input }
  if (!isBuiltIn(name)) return { kind: 'tool' }

  const { error } = toolParameters[name].safeParse(call.input)
  if (error) return refuse(`Not run: wrong arguments for ${name}. ${describeIssues(error)}`)
  switch (name) {
    case '__ask_user__': {
      const { questions } = toolParameters[name].parse(call.input)
      return bytesOf(questions) > MAX_QUESTIONS_BYTES
        ? refuse('Not asked: these questions are too long to show to a person. Ask in fewer words.')
        : { kind: 'ask', questions }
    }
    case '__sub_agent__': {
      const { agent, prompt } = toolParameters[name].parse(call.input)
      return spec.subAgents.includes(agent)
        ? { kind: 'delegate', agent, prompt }
        : refuse(whyNotOffered(spec, `sub-agent ${agent}`, spec.subAgents))
    }
    case 'TaskCreate':
    case 'TaskUpdate':
    case 'TaskGet':
    case 'TaskList':
      return { kind: 'task', call: { name, input: toolParameters[name].parse(call.input) } as TaskCall }
    default:
      return { kind: 'tool' }
  }
}

function limitCounter() {
  let [delegated, outputs] = [0, 0]
  return ({ kind }: Handling): Handling | undefined => {
    if (kind === 'delegate' && ++delegated > MAX_SUB_AGENTS)
      return refuse(`Not run: a reply may start ${MAX_SUB_AGENTS} sub-agents.`)
    if (kind === 'output' && ++outputs > 1) return refuse(`Not accepted: call ${OUTPUT_TOOL} only once.`)
    return undefined
  }
}

export function prepareCalls(spec: AgentSpec, { parts, finish }: Omit<ModelReply, 'tokens'>): Action[] {
  const calls = callsOf(parts)
  const overLimit = limitCounter()
  return calls.map((call, index) => {
    // A cut call can still parse, with part of its command missing.
    const handling = prepareCall(spec, call, finish === 'length' && index === calls.length - 1)
    return {
      ...(overLimit(handling) ?? handling),
      summary: summarize(call),
      tool: {
        name: clip(call.name, 100),
        fingerprint: fingerprintOf([call.name, call.input]),
        ...(spec.needApproval?.includes(call.name) && { needsApproval: true }),
      },
    }
  })
}

/**
 * Calls run in order, as they may depend on each other. Neighbouring sub-agents run together, and
 * neighbouring task calls, which wait for nothing, make one change to the memo. An output comes last,
 * since it is accepted only if all other calls succeeded.
 */
export function inBatches(actions: Action[]): { action: Action; index: number }[][] {
  const batches: { action: Action; index: number }[][] = []
  actions.forEach((action, index) => {
    const together = ['delegate', 'task'].includes(action.kind) && actions[index - 1]?.kind === action.kind
    if (together) batches.at(-1)?.push({ action, index })
    else batches.push([{ action, index }])
  })
  const isOutput = (batch: (typeof batches)[number]) => Number(batch[0]?.action.kind === 'output')
  return batches.sort((a, b) => isOutput(a) - isOutput(b))
}
