import { CancellationScope, patched, sleep } from '@temporalio/workflow'

const NEVER = '3650 days'

/**
 * Shows in the Temporal UI what a run waits for. Its timeline draws each timer with its summary, straight from
 * history, so each wait gets a timer that is cancelled when the wait ends.
 */
export class WaitTimeline {
  private readonly timers = new Map<string, CancellationScope>()
  // Not the caller's scope, which may be cancelled while the wait goes on.
  private readonly parent = CancellationScope.current()

  /** `summaries` names every wait that is open now. */
  show(summaries: string[]): void {
    for (const [summary, timer] of this.timers) {
      if (summaries.includes(summary)) continue
      timer.cancel()
      this.timers.delete(summary)
    }
    for (const summary of summaries) {
      if (this.timers.has(summary) || !patched('wait-timers')) continue
      const timer = new CancellationScope({ parent: this.parent, cancellable: true })
      this.timers.set(summary, timer)
      timer.run(() => sleep(NEVER, { summary })).catch(() => undefined)
    }
  }
}
