/** Makes a reply regular. What has one reading is accepted, and what has not goes back to the model. */
import {
  callsOf,
  textOf,
  type ModelReply,
  type ReplyPart,
  type ToolCall,
  type ToolDefinition,
} from '../../../domain/agent/messages.js'
import { CALL_WAS_TEXT, CALL_WAS_UNREADABLE } from '../../../domain/agent/prompts.js'
import { shortName } from '../../../domain/agent/tools/tool.js'
import { jsonIn } from '../../../domain/json.js'
import { answerIn } from '../request/constrained-calls.js'
import { listIn } from '../schema.js'
import { fittedTo, unwrapped } from './arguments.js'
import type { RawReply } from './read.js'
import { callsInText } from './text-calls.js'

type Mend = (reply: RawReply, tools: ToolDefinition[]) => RawReply

const withText = (parts: ReplyPart[], text: string): ReplyPart[] => [
  ...parts.filter(({ type }) => type === 'reasoning'),
  { type: 'text', text },
  ...callsOf(parts),
]

const eachCall =
  (mend: (call: ToolCall, tools: ToolDefinition[]) => ToolCall): Mend =>
  (reply, tools) => ({
    ...reply,
    parts: reply.parts.map((part) => (part.type === 'tool-call' ? mend(part, tools) : part)),
  })

const eachInput = (mend: typeof fittedTo): Mend =>
  eachCall((call, tools) => {
    const tool = tools.find(({ name }) => name === call.name)
    return tool ? { ...call, input: mend(tool.parameters, call.input) } : call
  })

/** The one tool that a name can mean. */
function toolMeant(given: string, tools: ToolDefinition[]): string | undefined {
  const bare = (name: string) => shortName(name).toLowerCase()
  const name = given
    .replace(/<[|｜].*/s, '')
    .trim()
    .replace(/^(functions|tools|default_api)[.:]|:\d+$/g, '')
  const [meant, ...others] = tools.filter((tool) => bare(tool.name) === bare(name))
  return tools.find((tool) => tool.name === name)?.name ?? (others.length === 0 ? meant?.name : undefined)
}

const reasoningBeforeClosingTag: Mend = (reply) => {
  const [, reasoning, answer = ''] =
    /^((?:(?!<think>|```).)*?)<\/think>(?:\r?\n\r?\n|\s*$)(.*)$/s.exec(textOf(reply.parts)) ?? []
  if (reasoning === undefined) return reply
  const part: ReplyPart = { type: 'reasoning', text: reasoning, providerData: { chat: { tag: 'think' } } }
  return { ...reply, parts: withText([...reply.parts, part], answer) }
}

const textAsCalls: Mend = (reply, tools) => {
  if (tools.length === 0 || callsOf(reply.parts).length > 0 || reply.ending === 'length') return reply
  const found = callsInText(textOf(reply.parts), {
    isTool: (name) => toolMeant(name, tools) !== undefined,
    fitsTool: (input) =>
      tools.some(({ parameters }) => {
        const required = listIn(parameters.required)
        return required.length > 0 && required.every((name) => String(name) in input)
      }),
  })
  if (found === undefined) return reply
  if (found === 'unclear') return { ...reply, problem: CALL_WAS_TEXT }
  const calls = found.calls.map((call): ToolCall => ({
    type: 'tool-call',
    id: 'text_call',
    ...call,
    providerData: { writtenAsText: {} },
  }))
  return { ...reply, parts: [...withText(reply.parts, found.prose), ...calls] }
}

const lostCall: Mend = (reply, tools) => {
  const isLost = reply.ending === 'badCall' || (reply.ending === 'calls' && callsOf(reply.parts).length === 0)
  if (!isLost || tools.length === 0) return reply
  // The reply's other calls may depend on the lost one.
  return {
    ...reply,
    parts: reply.parts.filter(({ type }) => type !== 'tool-call'),
    problem: CALL_WAS_UNREADABLE,
  }
}

const REPLY_RULES = {
  closingThinkTag: {
    source:
      "DeepSeek-R1's and QwQ's templates put <think> in the prompt, so the reply has only the closing tag",
    mend: reasoningBeforeClosingTag,
  },
  textCall: { source: 'A server that does not parse the calls of its model', mend: textAsCalls },
  lostCall: {
    source:
      "Gemini's MALFORMED_FUNCTION_CALL, the tool parsers of Ollama, llama.cpp and Groq, or `tool_calls` with none",
    mend: lostCall,
  },
  toolName: {
    source:
      'gpt-oss on vLLM leaks <|channel|> after the name, Kimi adds "functions.", and Markdown eats underscores',
    mend: eachCall((call, tools) => ({ ...call, name: toolMeant(call.name, tools) ?? call.name })),
  },
  wrappedArguments: { source: 'Llama and Qwen repeat the outer form of a call', mend: eachInput(unwrapped) },
  argumentTypes: {
    source:
      "XML call formats give every value as text, and models trained for OpenAI's strict mode send null",
    mend: eachInput(fittedTo),
  },
} satisfies Record<string, { source: string; mend: Mend }>

export type ReplyRuleName = keyof typeof REPLY_RULES

/** `onMend` is told each rule that changed the reply. */
export function regularReply(
  raw: RawReply,
  tools: ToolDefinition[],
  onMend?: (rule: ReplyRuleName) => void,
): ModelReply {
  let mended = raw
  for (const [name, { mend }] of Object.entries(REPLY_RULES)) {
    const before = mended
    mended = mend(before, tools)
    if (onMend && JSON.stringify(mended) !== JSON.stringify(before)) onMend(name as ReplyRuleName)
  }
  const { ending, ...reply } = mended
  return { ...reply, finish: ending === 'calls' || ending === 'badCall' ? 'stop' : ending }
}

/** For a request whose calls were constrained. An answer is not searched for calls, whatever it quotes. */
export const constrainedReply: typeof regularReply = (raw, tools, onMend) => {
  const text = textOf(raw.parts)
  const answer = answerIn(text)
  if (answer !== undefined) return regularReply({ ...raw, parts: withText(raw.parts, answer) }, [], onMend)
  const isBroken = raw.ending === 'stop' && /^\s*\{/.test(text) && jsonIn(text) === undefined
  return regularReply(isBroken ? { ...raw, ending: 'badCall' } : raw, tools, onMend)
}
