/** Wakes parked steps. The root workflow has the only timer, so a pause or a resume cannot race with a child's. */
import { CancellationScope, patched, sleep } from '@temporalio/workflow'
import { nextWakeAt, type Parked, type Pending } from '../../domain/run/pending.js'
import type { Wake, WakeRequest } from '../../domain/run/wake.js'

/** Undefined where released code handled the report, and left the step parked. */
export const acceptWake = (request: WakeRequest | undefined): Wake | undefined =>
  request && patched('wake-parked-steps') ? { ...request, at: Date.now() + request.delayMs } : undefined

/** How often each parked step will have been woken when it next runs, by its summary. */
export const wakeCounts = (parked: Parked[]): Map<string, number> =>
  new Map(parked.flatMap(({ cause, wake }) => (wake ? [[wake.step, (cause.wakes ?? 0) + 1] as const] : [])))

/** Holds one durable timer, for the earliest wake in `pending`. */
export class WakeTimer {
  private timer?: { at: number; scope: CancellationScope }
  // Not the caller's scope, which may be cancelled while the wait goes on.
  private readonly parent = CancellationScope.current()

  /** `onDue` gets the wakes that are due, whose steps no longer count as parked. */
  constructor(
    private readonly pending: Pending,
    private readonly onDue: (wakes: Wake[]) => void,
  ) {}

  /** True from the start of the workflow task in which the timer fires, before its step has started again. */
  get isDue(): boolean {
    return this.timer !== undefined && this.timer.at <= Date.now()
  }

  /** Call after each change to the parked steps. */
  update(): void {
    const at = nextWakeAt(this.pending)
    if (at === this.timer?.at) return
    this.timer?.scope.cancel()
    this.timer = undefined
    if (at === undefined) return
    const scope = new CancellationScope({ parent: this.parent, cancellable: true })
    this.timer = { at, scope }
    scope
      .run(() => sleep(Math.max(at - Date.now(), 1), { summary: 'Wait, then try again' }))
      .then(
        () => this.fire(at),
        () => undefined,
      )
  }

  private fire(at: number): void {
    // A signal in the same workflow task, such as a pause, may have called this wake off.
    if (nextWakeAt(this.pending) !== at) return
    this.timer = undefined
    const now = Math.max(at, Date.now())
    const due = this.pending.parked.flatMap(({ wake }) => (wake && wake.at <= now ? [wake] : []))
    this.pending.parked = this.pending.parked.filter(({ wake }) => !wake || !due.includes(wake))
    this.onDue(due)
  }
}
