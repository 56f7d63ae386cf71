/** A node of a transcript, as a person reads it. */
import type { RunData } from '../../adapters/store/run-data.js'
import { summarize } from '../../adapters/tools/index.js'
import { callsOf, textOf, type ToolCall } from '../../domain/agent/messages.js'
import { subAgentTool } from '../../domain/agent/tools/sub-agent.js'
import { resultInInbox, type Compacted, type Inbox, type Turn } from '../../domain/agent/transcript.js'
import type { CheckResult } from '../../domain/checks/result.js'
import type { Usage } from '../../domain/run/usage.js'
import { oneLine } from '../../domain/text.js'

const EXCERPT_CHARS = 160

export interface TranscriptMessage {
  /** Waggle writes the others: a sub-agent's task, a reminder, a failed check. */
  isUsers: boolean
  text: string
  /** The names of its images. */
  images: string[]
}

export interface TranscriptCall {
  callId: string
  name: string
  summary: string
  /** Absent while it has none. `whole` is set where the workflow gave it, as with an answer or a report. */
  result?: { isError: boolean; excerpt: string; whole?: string }
  /** The path of the sub-agent that it started, once that has replied. */
  subAgent?: string
}

export interface TranscriptStep {
  id: string
  agent: string
  at: string
  /** What the agent was told just before. */
  messages: TranscriptMessage[]
  /** Set if the earlier messages were replaced by a summary here. It is then no turn, and has no reply. */
  isCompaction?: true
  model: string
  usage: Usage
  reasoning: string
  text: string
  calls: TranscriptCall[]
  /** The checks that ran in the folder after it. */
  checks: CheckResult[]
}

export interface Link {
  agent: string
  head: string
  node: Turn | Compacted
  /** The inbox of the request that followed. */
  after: Inbox
}

export const messagesIn = (inbox: Inbox): TranscriptMessage[] =>
  inbox
    .filter((entry) => 'say' in entry)
    .map(({ say, userText, images = [] }) => ({
      isUsers: userText !== undefined,
      text: userText ?? say,
      images: images.map(({ name }) => name),
    }))

/** A sub-agent's first head derives from its path and its prompt. `agents` are in the order that they started. */
async function subAgentOf(data: RunData, { agent, node }: Link, { name, input }: ToolCall, agents: string[]) {
  if (name !== subAgentTool.name || typeof input.prompt !== 'string') return undefined
  const thread = { inbox: [{ say: input.prompt }] }
  for (const path of agents.filter((each) => each.startsWith(`${agent}/${String(input.agent)}-`))) {
    const first = await data.node(data.turnAfter(path, thread)).read()
    if (first?.kind === 'turn' && first.at >= node.at) return path
  }
  return undefined
}

async function callsIn(data: RunData, link: Link, calls: ToolCall[], agents: string[]) {
  const { head, after } = link
  const shown: TranscriptCall[] = []
  for (const [index, call] of calls.entries()) {
    const given = resultInInbox(after, index)
    const result = given ?? (await data.result(head, index).read())
    const free = agents.filter((path) => shown.every(({ subAgent }) => subAgent !== path))
    shown.push({
      callId: `${head}.${index}`,
      name: call.name,
      summary: summarize(call),
      result: result && {
        isError: result.isError,
        excerpt: oneLine(result.text, EXCERPT_CHARS),
        whole: given?.text,
      },
      subAgent: await subAgentOf(data, link, call, free),
    })
  }
  return shown
}

async function checksAfter(data: RunData, { agent, head }: Link): Promise<CheckResult[]> {
  const checks: CheckResult[] = []
  for (;;) {
    const check = await data.check(agent, `${head}.${checks.length}`).read()
    if (!check) return checks
    checks.push(check)
  }
}

export async function stepOf(data: RunData, link: Link, agents: string[]): Promise<TranscriptStep> {
  const { agent, head, node } = link
  const { at, model, usage, inbox } = node
  const parts = node.kind === 'turn' ? node.reply.parts : []
  return {
    ...{ id: head, agent, at, model, usage, messages: messagesIn(inbox) },
    ...(node.kind === 'compaction' && { isCompaction: true }),
    reasoning: parts.map((part) => (part.type === 'reasoning' ? part.text : '')).join(''),
    text: textOf(parts).trim(),
    calls: await callsIn(data, link, callsOf(parts), agents),
    checks: await checksAfter(data, link),
  }
}
