/** Turns a reply's tool calls into actions for the workflow, and decides the order in which they run. */
import { describeIssues } from '../errors.js'
import { clip, oneLine } from '../text.js'
import { callsOf, type ModelReply, type ToolCall } from './messages.js'
import { fingerprintOf } from './repeats.js'
import type { AgentSpec } from './spec.js'
import { definitionOf, notOffered, refuse, type BuiltInTool, type Handling } from './tools/tool.js'
import { isUnsafeToRun } from './unknown-arguments.js'

export type Action = Handling & {
  summary: string
  /** The arguments stay in the store. Histories from before approvals lack this field. */
  tool?: { name: string; fingerprint: string; needsApproval?: true }
}

/** `builtIn` is undefined for a custom tool. */
export const summarizeCall = ({ name, input, title }: ToolCall, builtIn: BuiltInTool | undefined): string =>
  oneLine(title ?? builtIn?.summarize?.(input) ?? `${name}: ${JSON.stringify(input)}`, 120)

function handlingOf(call: ToolCall, builtIn: BuiltInTool | undefined, spec: AgentSpec): Handling {
  const { name } = call
  const offered = spec.tools.map((tool) => tool.name)
  if (!offered.includes(name)) return notOffered(spec, `tool ${name}`, offered)
  if (call.unreadable !== undefined)
    return refuse(`Not run: its arguments are no JSON object. ${call.unreadable}`)
  // A custom tool checks its own arguments when it runs.
  if (!builtIn) return { kind: 'tool' }

  const { data, error } = builtIn.parameters.safeParse(call.input)
  if (error) return refuse(`Not run: wrong arguments for ${name}. ${describeIssues(error)}`)
  if (isUnsafeToRun(call, builtIn)) {
    const known = Object.keys(definitionOf(builtIn).parameters.properties ?? {})
    return refuse(`Not run: ${name} takes only ${known.join(', ')}.`)
  }
  return builtIn.handle?.(data, spec) ?? { kind: 'tool' }
}

/** One action for each call of the reply, in order. */
export function prepareCalls(
  spec: AgentSpec,
  { parts, finish }: Omit<ModelReply, 'tokens'>,
  builtIns: BuiltInTool[],
): Action[] {
  const calls = callsOf(parts)
  const accepted = new Map<string, number>()

  function withinLimit(handling: Handling, builtIn: BuiltInTool | undefined): Handling {
    if (handling.kind === 'refuse' || !builtIn?.perReply) return handling
    const earlier = accepted.get(builtIn.name) ?? 0
    accepted.set(builtIn.name, earlier + 1)
    return earlier < builtIn.perReply.max ? handling : refuse(builtIn.perReply.refusal)
  }

  return calls.map((call, index) => {
    const builtIn = builtIns.find(({ name }) => name === call.name)
    // A truncated call can still parse, with part of its command missing.
    const isTruncated = finish === 'length' && index === calls.length - 1
    return {
      ...(isTruncated
        ? refuse('Not run: your reply was cut off at the output limit. Call it again, in smaller pieces.')
        : withinLimit(handlingOf(call, builtIn, spec), builtIn)),
      summary: summarizeCall(call, builtIn),
      tool: {
        name: clip(call.name, 100),
        fingerprint: fingerprintOf([call.name, call.input]),
        ...(spec.needApproval?.includes(call.name) && { needsApproval: true }),
      },
    }
  })
}

/**
 * Calls run in order, as they may depend on each other. Adjacent sub-agents run in parallel, and adjacent task
 * calls share one update of the memo. An output comes last, since it is accepted only if all other calls succeeded.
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
