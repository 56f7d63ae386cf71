import type { RunEvent } from '../../domain/run/events.js'
import type { Plan } from '../../domain/run/memo.js'
import type { Answer, PendingQuestion } from '../../domain/run/questions.js'
import type { Decision } from '../../domain/run/signals.js'

/** `signal` aborts when someone else replies first. Giving undefined leaves the run waiting. */
type Callback<Subject, Reply> = (
  subject: Subject,
  context: { signal: AbortSignal },
) => Reply | undefined | Promise<Reply | undefined>

/** The options of every call that waits for a run. */
export interface Follower {
  onEvent?: (event: RunEvent) => void
  onQuestion?: Callback<PendingQuestion, Answer>
  onPlan?: Callback<Plan, Decision>
  /** Stops this process's work on the run, which stays open for `resume`. */
  pause?: AbortSignal
  /** Cancels the run. */
  signal?: AbortSignal
  /** Stops the waiting, and gives the run as it stands. */
  until?: AbortSignal
  /** Keeps waiting while the run waits for a person, so that a reply from anywhere carries it on. */
  stay?: boolean
  /** @internal Called once, when the run can no longer refuse its input. */
  onUnderWay?: (runId: string) => unknown
}

export const FOLLOWER_KEYS = Object.keys({
  onEvent: true,
  onQuestion: true,
  onPlan: true,
  pause: true,
  signal: true,
  until: true,
  stay: true,
  onUnderWay: true,
} satisfies Record<keyof Follower, true>)
