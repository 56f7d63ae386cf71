/** What an outside agent has reported and Waggle has yet to store. The agent does not wait, so this can grow. */
import type { SessionUpdate, StopReason, ToolCallUpdate } from '@agentclientprotocol/sdk'
import { NO_RESULT } from '../../domain/agent/outside/prompts.js'
import { resultOf, withUpdate } from '../../domain/agent/outside/calls.js'
import type { Boundary, Chunk } from '../../domain/agent/outside/reply.js'
import type { ToolResult } from '../../domain/agent/transcript.js'

/** A running call may yet get its arguments, or ask for permission. After this long it is stored as it is. */
const SETTLE_MS = 500

export interface LiveCall {
  state: ToolCallUpdate
  seenAt: number
  hasAsked?: boolean
  wasAllowed?: boolean
  wasDenied?: boolean
  result?: ToolResult
}

export type LiveBoundary = Boundary<LiveCall>

const isChunk = (item: Chunk | LiveBoundary): item is Chunk => 'text' in item

export class OutputQueue {
  private items: (Chunk | LiveBoundary)[] = []
  /** Ended calls stay, so that a late update does not count as a new call. */
  private readonly byId = new Map<string, LiveCall>()

  add(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk': {
        const type = update.sessionUpdate === 'agent_message_chunk' ? 'text' : 'reasoning'
        if (update.content.type === 'text') this.items.push({ type, text: update.content.text })
        break
      }
      case 'tool_call':
      case 'tool_call_update':
        this.track(update, update.sessionUpdate === 'tool_call')
        break
      case 'plan':
        this.items.push({ type: 'plan', entries: update.entries })
        break
      default:
    }
  }

  /** With `mayBeNew`, the id of an ended call names a new one, since some models reuse their ids. */
  track(update: ToolCallUpdate, mayBeNew: boolean): LiveCall {
    let call = this.byId.get(update.toolCallId)
    if (!call || (call.result && mayBeNew)) {
      call = { state: { toolCallId: update.toolCallId }, seenAt: Date.now() }
      this.byId.set(update.toolCallId, call)
      this.items.push({ type: 'call', call })
    }
    if (call.result) return call
    call.state = withUpdate(call.state, update)
    if (update.status === 'completed' || update.status === 'failed') call.result = resultOf(call.state)
    return call
  }

  end(stopReason: StopReason): void {
    for (const call of this.byId.values()) call.result ??= { text: NO_RESULT, isError: true }
    this.byId.clear()
    this.items.push({ type: 'end', stopReason })
  }

  /** A new prompt continues the work, so an earlier end no longer ends it. */
  dropEnds(): void {
    this.items = this.items.map((item) => (item.type === 'end' ? { type: 'text', text: '\n\n' } : item))
  }

  /** The text of the next step, so far. */
  get chunks(): Chunk[] {
    const end = this.items.findIndex((item) => !isChunk(item))
    return this.items.slice(0, end < 0 ? undefined : end).filter(isChunk)
  }

  /** The calls that are not stored yet. */
  get calls(): LiveCall[] {
    return this.items.flatMap((item) => (item.type === 'call' ? [item.call] : []))
  }

  /** What ends the next step, once it can be stored. `isBlocked`: a request for permission is open. */
  boundary(isBlocked: boolean): LiveBoundary | undefined {
    const next = this.items.find((item): item is LiveBoundary => !isChunk(item))
    if (next?.type !== 'call') return next
    const { state, seenAt, hasAsked, result } = next.call
    const hasSettled = (isBlocked || state.status === 'in_progress') && Date.now() - seenAt > SETTLE_MS
    return hasAsked || result || hasSettled ? next : undefined
  }

  /** Removes the step that ends at `boundary`. */
  shift(boundary: LiveBoundary): void {
    this.items.splice(0, this.items.indexOf(boundary) + 1)
  }
}
