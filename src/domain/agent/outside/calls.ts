/** An outside agent's tool calls and plans, as Waggle stores them. */
import type { ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk'
import { z } from 'zod'
import { oneLine } from '../../text.js'
import { matchesTool } from '../approval.js'
import type { ToolCall } from '../messages.js'
import { MAX_TASKS, type Task } from '../tasks.js'
import type { ToolResult } from '../transcript.js'

/** The name of the call that stands for an update of the agent's plan. No kind of tool has it. */
export const PLAN_CALL = 'plan'

/** The built-in tools that do what each kind of call does. A kind that is not listed could do anything. */
const TOOLS_BY_KIND: Partial<Record<ToolKind, string[]>> = {
  execute: ['__shell__'],
  edit: ['__edit__', '__write__'],
  delete: ['__edit__', '__write__'],
  move: ['__edit__', '__write__'],
  read: ['__read__'],
  search: ['__read__'],
  fetch: ['__read_page__'],
  think: [],
}

const argumentsSchema = z.record(z.string(), z.unknown())
/** opencode reports a command as completed whatever its exit code, which it gives here. */
const exitSchema = z.object({ metadata: z.object({ exit: z.number() }) })

export const isReadOnly = (name: string): boolean =>
  [PLAN_CALL, 'read', 'search', 'fetch', 'think'].includes(name)

export const nameOf = ({ kind }: ToolCallUpdate): ToolKind => kind ?? 'other'

/** Whether `approveTools` covers the call. Undefined where its kind does not tell. */
export function isCovered(call: ToolCallUpdate, patterns: string[] = []): boolean | undefined {
  if (patterns.length === 0) return false
  return TOOLS_BY_KIND[nameOf(call)]?.some((tool) => patterns.some((each) => matchesTool(each, tool)))
}

/** An update names only what has changed. opencode also sends empty arguments before and after the real ones. */
export function updatedCall(call: ToolCallUpdate, update: ToolCallUpdate): ToolCallUpdate {
  const given = Object.entries(update).filter(
    ([, value]) => value !== undefined && value !== null && JSON.stringify(value) !== '{}',
  )
  return { ...call, ...Object.fromEntries(given) }
}

/** gemini-cli sends the whole file twice, which is too long to approve. */
function changedPart(before: string, after: string) {
  const [old, now] = [before.split(/(?<=\n)/), after.split(/(?<=\n)/)]
  const shared = Math.min(old.length, now.length)
  let [start, end] = [0, 0]
  while (start < shared && old[start] === now[start]) start++
  while (start + end < shared && old.at(-1 - end) === now.at(-1 - end)) end++
  const middle = (lines: string[]) => lines.slice(start, lines.length - end).join('')
  return { line: start + 1, oldText: middle(old), newText: middle(now) }
}

const diffsIn = ({ content }: ToolCallUpdate) =>
  (content ?? []).flatMap((part) =>
    part.type === 'diff' ? [{ path: part.path, ...changedPart(part.oldText ?? '', part.newText) }] : [],
  )

/** The call's own arguments or, where the agent does not send those, all that it says of the call. */
export function inputOf(call: ToolCallUpdate): ToolCall['input'] {
  const own = argumentsSchema.safeParse(call.rawInput).data
  if (own) return own
  const [diff, ...more] = diffsIn(call)
  const paths = (call.locations ?? []).map(({ path }) => path)
  return {
    title: call.title ?? '',
    ...(call.rawInput !== undefined && { input: call.rawInput }),
    ...(diff ?? (paths.length > 0 && { paths })),
    ...(more.length > 0 && { more }),
  }
}

/** What the call works on. opencode's title is only the tool's name until the call has ended. */
export function titleOf(call: ToolCallUpdate): string {
  const { command, filePath, pattern, url } = inputOf(call)
  const subject = [command, pattern, filePath, url].find((each) => typeof each === 'string')
  return oneLine(`${nameOf(call)}: ${subject ?? call.title ?? ''}`, 120)
}

export function resultOf(call: ToolCallUpdate): ToolResult {
  const texts = (call.content ?? []).flatMap((part) => {
    if (part.type === 'diff') return [`Changed ${part.path}.`]
    return part.type === 'content' && part.content.type === 'text' ? [part.content.text] : []
  })
  const raw =
    typeof call.rawOutput === 'string' ? call.rawOutput : JSON.stringify(call.rawOutput ?? undefined)
  const exit = exitSchema.safeParse(call.rawOutput).data
  return {
    text: texts.join('\n') || (call.rawOutput ? raw : ''),
    isError: call.status === 'failed' || Boolean(exit?.metadata.exit),
  }
}

export const tasksOf = (entries: { content: string; status: Task['status'] }[]): Task[] =>
  entries.slice(0, MAX_TASKS).map(({ content, status }, index) => ({
    id: String(index + 1),
    subject: oneLine(content, 200),
    description: '',
    status,
    blockedBy: [],
  }))
