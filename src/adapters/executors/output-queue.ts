/** What an outside agent has reported and Waggle has yet to store. The agent does not wait, so this can grow. */
import type { SessionUpdate, StopReason, ToolCallUpdate } from '@agentclientprotocol/sdk'
import { NO_RESULT } from '../../domain/agent/outside/prompts.js'
import { resultOf, updatedCall } from '../../domain/agent/outside/calls.js'
import type { Boundary, Chunk } from '../../domain/agent/outside/reply.js'
import type { ToolResult } from '../../domain/agent/transcript.js'

/** A running call may yet get its arguments, or ask for permission. After this long it is stored as it is. */
const SETTLE_MS = 500
/** A pending call's arguments may still be streaming from the model. */
const PENDING_SETTLE_MS = 3000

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
  private chunkCount = 0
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
    // A denied call that completes all the same counts as a second one, which did not ask.
    const defied = call?.wasDenied && update.status === 'completed' ? call.state : undefined
    if (!call || defied || (call.result && mayBeNew)) {
      call = { state: defied ?? { toolCallId: update.toolCallId }, seenAt: Date.now() }
      this.byId.set(update.toolCallId, call)
      this.items.push({ type: 'call', call })
    }
    if (call.result) return call
    call.state = updatedCall(call.state, update)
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

  /** The text of the next step that has come since this was last asked. */
  newChunks(): Chunk[] {
    const from = this.chunkCount
    for (let next; (next = this.items[this.chunkCount]) && isChunk(next);) this.chunkCount++
    return this.items.slice(from, this.chunkCount).filter(isChunk)
  }

  /** The text of the next step, as far as `newChunks` has given it. */
  get chunks(): Chunk[] {
    return this.items.slice(0, this.chunkCount).filter(isChunk)
  }

  /** The calls that are not stored yet. */
  get calls(): LiveCall[] {
    return this.items.flatMap((item) => (item.type === 'call' ? [item.call] : []))
  }

  /** What follows that text, once it can be stored. Without `waitsForStart`, a call need not say that it runs. */
  boundary(waitsForStart: boolean): LiveBoundary | undefined {
    const next = this.items[this.chunkCount]
    if (!next || isChunk(next)) return undefined
    if (next.type !== 'call') return next
    const { state, seenAt, hasAsked, result } = next.call
    const settleMs = state.status === 'in_progress' ? SETTLE_MS : waitsForStart ? Infinity : PENDING_SETTLE_MS
    return hasAsked || result || Date.now() - seenAt > settleMs ? next : undefined
  }

  /** Removes the next step: its text, and the boundary that ends it. */
  shift(): void {
    this.items.splice(0, this.chunkCount + 1)
    this.chunkCount = 0
  }
}
