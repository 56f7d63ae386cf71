import { LRUCache } from 'lru-cache'
import { withUpdate } from '../../domain/agent/facts.js'
import type { Message } from '../../domain/agent/messages.js'
import {
  openCalls,
  replyMessage,
  resultInInbox,
  resultMessage,
  userMessagesInInbox,
  type Thread,
  type ToolResult,
  type TranscriptNode,
} from '../../domain/agent/transcript.js'
import type { RunData } from './run-data.js'

export interface Transcript {
  messages: Message[]
  last?: TranscriptNode
}

/** Nodes never change, so a turn reads only what it adds. */
const cache = new LRUCache<string, Transcript>({ max: 256, ttl: 15 * 60_000 })

export function cacheTranscript(head: string, transcript: Transcript, replaces: string | undefined): void {
  evictTranscript(replaces)
  cache.set(head, transcript)
}

export function evictTranscript(head: string | undefined): void {
  if (head !== undefined) cache.delete(head)
}

/** The nodes that lead to `head`, oldest first. It stops at a base node, or at the latest node that passes `isStart`. */
export async function readChain(
  data: RunData,
  head: string | undefined,
  isStart?: (node: TranscriptNode) => boolean,
) {
  const chain: { head: string; node: TranscriptNode }[] = []
  for (let at = head; at !== undefined;) {
    const node = await data.node(at).require()
    chain.push({ head: at, node })
    at = node.kind === 'base' || isStart?.(node) ? undefined : node.parent
  }
  return chain.reverse()
}

/** The messages that follow `earlier` in a request: a result for each open call, then the user's messages. */
export async function messagesAfter(
  data: RunData,
  earlier: Message[],
  { head = '', inbox }: Thread,
  whenMissing?: ToolResult,
): Promise<Message[]> {
  const results = openCalls(earlier).map(async (call, index) => {
    const stored = data.result(head, index)
    const result =
      resultInInbox(inbox, index) ?? (await stored.read()) ?? whenMissing ?? (await stored.require())
    return resultMessage(call, result)
  })
  return [...(await Promise.all(results)), ...userMessagesInInbox(inbox)]
}

export async function readTranscript(data: RunData, head: string | undefined): Promise<Transcript> {
  if (head === undefined) return { messages: [] }
  const cached = cache.get(head)
  if (cached) return cached

  // On a cluster, other workers take some of the turns. Read back only as far as the last turn cached here.
  let cachedPrefix: (Transcript & { head: string }) | undefined
  const chain = await readChain(data, head, (node) => {
    if (node.kind !== 'turn' || node.parent === undefined) return true
    const before = cache.get(node.parent)
    cachedPrefix = before && { ...before, head: node.parent }
    return cachedPrefix !== undefined
  })
  let messages: Message[] = [...(cachedPrefix?.messages ?? [])]
  for (const { node } of chain) {
    if (node.kind !== 'turn') messages = [...node.messages]
    else {
      const added = await messagesAfter(data, messages, { head: node.parent, inbox: node.inbox })
      messages.push(...withUpdate(added, node.update), replyMessage(node))
    }
  }
  const transcript = { messages, last: chain.at(-1)?.node }
  cacheTranscript(head, transcript, cachedPrefix?.head)
  return transcript
}
