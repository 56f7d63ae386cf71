/** Holds the events that steps send directly, until the history shows that their step is under way. */
import type { LiveEvent, StepEvent } from '../../domain/run/events.js'
import type { HistoryEntry } from './reader.js'

/** For a reader that has stalled. The oldest go first. */
const MAX_HELD = 5000

export class LiveEvents {
  private held: LiveEvent[] = []
  private readonly openSteps = new Set<string>()
  /** Steps whose first `model_start` came from the history. A further one is a retry. */
  private readonly announced = new Set<string>()

  add(live: LiveEvent): void {
    if (this.held.push(live) > MAX_HELD) this.held.shift()
  }

  track({ step, fact, events }: HistoryEntry): void {
    if (step === undefined) return
    if (fact.kind === 'stepScheduled') {
      this.openSteps.add(step)
      if (events.some(({ type }) => type === 'model_start')) this.announced.add(step)
    } else {
      this.openSteps.delete(step)
      this.announced.delete(step)
    }
  }

  takeReady(): StepEvent[] {
    const ready = this.held.filter(({ step }) => this.openSteps.has(step))
    if (ready.length > 0) this.held = this.held.filter(({ step }) => !this.openSteps.has(step))
    return ready
      .filter(({ step, event }) => event.type !== 'model_start' || !this.announced.delete(step))
      .map(({ event }) => event)
  }
}
