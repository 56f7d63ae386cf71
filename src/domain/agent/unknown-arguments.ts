/** A model often gives a built-in tool an argument that another program's tool has. None is dropped in silence. */
import { isObject } from '../json.js'
import { oneLine } from '../text.js'
import type { ReplyPart, ToolCall } from './messages.js'
import type { BuiltInTool } from './tools/tool.js'

const MAX_NAMED = 10

/** These only say why a call is made, so it does what was meant without them. */
const REMARK = /^(description|explanation|reason|justification|comment|title|summary)$/

/** The names, at any depth, of what parsing has left out. A null says nothing. */
function droppedFrom(given: unknown, parsed: unknown): string[] {
  if (Array.isArray(given) && Array.isArray(parsed))
    return given.flatMap((item, index) => droppedFrom(item, parsed[index]))
  if (!isObject(given) || !isObject(parsed)) return []
  return Object.entries(given).flatMap(([name, value]) =>
    Object.hasOwn(parsed, name) ? droppedFrom(value, parsed[name]) : value === null ? [] : [name],
  )
}

/** Marks a reply's calls before it is stored, so that their results read the same in every later request. */
export const withUnknownArguments = (parts: ReplyPart[], builtIns: BuiltInTool[]): ReplyPart[] =>
  parts.map((part) => {
    if (part.type !== 'tool-call') return part
    const parsed = builtIns.find(({ name }) => name === part.name)?.parameters.safeParse(part.input).data
    const names = [...new Set(droppedFrom(part.input, parsed))].slice(0, MAX_NAMED)
    return names.length > 0 ? { ...part, unknownArguments: names.map((name) => oneLine(name, 40)) } : part
  })

/** Without `append` or `cwd`, a call could destroy what the model meant to keep. */
export const isUnsafeToRun = ({ unknownArguments = [] }: ToolCall, tool: BuiltInTool): boolean =>
  tool.readOnly === false && unknownArguments.some((name) => !REMARK.test(name))

export const withUnknownNamed = (result: string, { name, unknownArguments }: ToolCall): string =>
  unknownArguments
    ? `${result.trimEnd()}\n[Unknown to ${name}, and not used: ${unknownArguments.join(', ')}]`.trimStart()
    : result
