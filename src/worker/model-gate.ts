/** Limits a worker's concurrent model calls, and records its metrics. */
import type { MetricMeter } from '@temporalio/common'
import pLimit, { type LimitFunction } from 'p-limit'
import type { ModelGate } from '../activities/step/context.js'
import { classify } from '../activities/step/failures.js'
import type { Usage } from '../domain/run/usage.js'

const createMetrics = (meter: MetricMeter) => ({
  calls: meter.createCounter('waggle_model_calls', undefined, 'Requests to a model'),
  tokens: meter.createCounter('waggle_model_tokens', undefined, 'Tokens that providers counted'),
  cost: meter.createCounter(
    'waggle_model_cost_microdollars',
    undefined,
    'Spent on models with a known price',
  ),
  tools: meter.createCounter('waggle_tool_calls', undefined, 'Tool calls that ended'),
  active: meter.createGauge('waggle_model_calls_active', 'int', undefined, 'Model calls under way'),
  waiting: meter.createGauge(
    'waggle_model_calls_waiting',
    'int',
    undefined,
    'Model calls that wait for a slot',
  ),
})

export class ModelCallLimiter implements ModelGate {
  private readonly metrics: ReturnType<typeof createMetrics>
  private readonly slots: LimitFunction
  private readonly counts = { steps: 0, active: 0, waiting: 0 }
  private onOnlyWaiting?: () => void

  constructor(meter: MetricMeter, maxModelCalls = Infinity) {
    this.metrics = createMetrics(meter)
    this.slots = pLimit(maxModelCalls)
    this.count('steps', 0)
  }

  async step<Result>(work: () => Promise<Result>): Promise<Result> {
    this.count('steps', 1)
    try {
      return await work()
    } finally {
      this.count('steps', -1)
    }
  }

  async call<Reply>(model: string, signal: AbortSignal, request: () => Promise<Reply>): Promise<Reply> {
    const release = await this.takeSlot(signal)
    this.count('active', 1)
    let outcome = 'ok'
    try {
      return await request()
    } catch (error) {
      outcome = signal.aborted ? 'stopped' : classify(error).reason
      throw error
    } finally {
      this.metrics.calls.add(1, { model, outcome })
      this.count('active', -1)
      release()
    }
  }

  spent(model: string, { inputTokens, outputTokens, cost }: Usage): void {
    this.metrics.tokens.add(inputTokens, { model, direction: 'in' })
    this.metrics.tokens.add(outputTokens, { model, direction: 'out' })
    if (cost !== null) this.metrics.cost.add(Math.round(cost * 1e6), { model })
  }

  countToolCall(isError: boolean): void {
    this.metrics.tools.add(1, { outcome: isError ? 'error' : 'ok' })
  }

  /**
   * Starts no more model calls, since stopping could cut off one that is already paid for. Calls `onOnlyWaiting` once
   * every remaining step is waiting for a slot.
   */
  close(onOnlyWaiting: () => void): void {
    this.onOnlyWaiting = onOnlyWaiting
    this.count('steps', 0)
  }

  /** Waits for a slot, and returns the function that frees it. */
  private async takeSlot(signal: AbortSignal): Promise<() => void> {
    signal.throwIfAborted()
    const waited = new AbortController()
    this.count('waiting', 1)
    try {
      return await new Promise((grant, refuse) => {
        signal.addEventListener('abort', () => refuse(signal.reason as Error), { signal: waited.signal })
        void this.slots(
          () => new Promise<void>((free) => (signal.aborted || this.onOnlyWaiting ? free() : grant(free))),
        )
      })
    } finally {
      waited.abort()
      this.count('waiting', -1)
    }
  }

  private count(what: keyof ModelCallLimiter['counts'], change: number): void {
    this.counts[what] += change
    const { steps, active, waiting } = this.counts
    this.metrics.active.set(active)
    this.metrics.waiting.set(waiting)
    if (steps > 0 && steps <= waiting) this.onOnlyWaiting?.()
  }
}
