/** Fills a derived event in from the store: whole texts, inputs, results and usage. */
import { LRUCache } from 'lru-cache'
import { runData } from '../../adapters/store/run-data.js'
import type { Store } from '../../adapters/store/store.js'
import { summarize } from '../../adapters/tools/index.js'
import { callsOf, textOf } from '../../domain/agent/messages.js'
import type { TranscriptNode } from '../../domain/agent/transcript.js'
import { StepError } from '../../domain/errors.js'
import type { EventBody } from '../../domain/run/events.js'
import { memoSchema } from '../../domain/run/memo.js'
import { totalUsage } from '../../domain/run/usage.js'
import { excerpt } from '../../domain/text.js'
import { endOf, type RunView } from '../runs/view.js'
import { callIdOf, type CallRef, type DerivedEvent } from './derive.js'

const EXCERPT_CHARS = 240

/** With a damaged store, or another than the run's, events keep what the history has. */
export function unlessUnreadable(error: unknown): undefined {
  if (!(error instanceof StepError)) throw error
  return undefined
}

export class EventCompleter {
  /** The events of one turn all read its node. */
  private readonly nodes = new LRUCache<string, Promise<TranscriptNode | undefined>>({ max: 64 })

  constructor(
    private readonly store: Store,
    private readonly run: Pick<RunView, 'kind' | 'url'>,
  ) {}

  /** Gives undefined where the store has nothing for it, as for a session without a check. */
  async complete(event: DerivedEvent, uid: string): Promise<EventBody | undefined> {
    const data = runData(this.store, uid)
    switch (event.type) {
      case 'started':
        return { ...event, kind: this.run.kind, url: this.run.url }
      case 'model_end': {
        const { type, agent, final } = event
        const parts = await this.replyAt(uid, event.head)
        return { type, agent, final, text: parts ? textOf(parts).trim() : event.excerpt }
      }
      case 'usage': {
        const node = await this.node(uid, event.head)
        if (!node || node.kind === 'base') return undefined
        const { modelCalls, inputTokens, outputTokens, cost } = node.usage
        if (modelCalls + inputTokens + outputTokens === 0 && !cost) return undefined
        return { type: 'usage', agent: event.agent, model: node.model, usage: node.usage }
      }
      case 'tool_start':
        return { type: 'tool_start', ...(await this.call(uid, event.call)) }
      case 'tool_end': {
        const { agent, callId, name } = await this.call(uid, event.call)
        const { head, index } = event.call
        const stored = event.isStored
          ? await data.result(head, index).read().catch(unlessUnreadable)
          : undefined
        const { text: output, isError } = stored ?? event.result
        return {
          type: 'tool_end',
          agent,
          callId,
          name,
          isError,
          excerpt: excerpt(output, EXCERPT_CHARS),
          output,
        }
      }
      case 'review': {
        const { planHash } = event
        const text = await data.plan(planHash).read().catch(unlessUnreadable)
        return { type: 'review', planHash, plan: { hash: planHash, text: text ?? event.plan?.text ?? '' } }
      }
      case 'check': {
        const result = await data.check(event.session, event.number).read().catch(unlessUnreadable)
        return result && { type: 'check', session: event.session, ...result }
      }
      case 'end': {
        const memo = { ...memoSchema.parse({}), ...event.memo }
        const { status, interrupted, error } = { ...memo, ...endOf(memo, event.as) }
        const { response = '', output } = event.outcome ?? {}
        const agents = (await data.agents().catch(unlessUnreadable)) ?? []
        const usage = totalUsage(agents.map((agent) => agent.usage))
        return { type: 'end', status, response, output, verified: memo.verified, interrupted, error, usage }
      }
      default:
        return event
    }
  }

  private async call(uid: string, ref: CallRef) {
    const call = callsOf((await this.replyAt(uid, ref.head)) ?? [])[ref.index]
    return {
      agent: ref.agent,
      callId: callIdOf(ref),
      name: call?.name ?? ref.name ?? '',
      summary: ref.summary ?? (call ? summarize(call) : ''),
      input: call?.input ?? {},
    }
  }

  private async replyAt(uid: string, head: string) {
    const node = await this.node(uid, head)
    return node?.kind === 'turn' ? node.reply.parts : undefined
  }

  private node(uid: string, head: string): Promise<TranscriptNode | undefined> {
    const reading = this.nodes.get(head) ?? runData(this.store, uid).node(head).read().catch(unlessUnreadable)
    this.nodes.set(head, reading)
    return reading
  }
}
