/** Puts a run's open questions and its review to the follower's callbacks, one at a time. */
import { WaggleError } from '../../domain/errors.js'
import type { ClientContext } from '../context.js'
import { sendAnswer, sendDecision } from '../runs/replies.js'
import { wholePlan } from '../runs/result.js'
import type { RunView } from '../runs/view.js'
import type { Follower } from './follower.js'

interface Prompt {
  id: string
  /** Asks, and sends the reply. False where the person gave none. */
  ask: (signal: AbortSignal) => Promise<boolean>
}

function promptFor<Reply>(
  id: string,
  getReply: (signal: AbortSignal) => Promise<Reply | undefined>,
  send: (reply: Reply) => Promise<unknown>,
): Prompt {
  return {
    id,
    async ask(signal) {
      const reply = await getReply(signal)
      if (reply !== undefined && !signal.aborted) await send(reply)
      return reply !== undefined
    },
  }
}

export function promptsOf(context: ClientContext, view: RunView, { onQuestion, onPlan }: Follower): Prompt[] {
  const { runId, planHash } = view
  const questions = (onQuestion ? (view.questions ?? []) : []).map((question) =>
    promptFor(
      question.id,
      async (signal) => onQuestion?.(question, { signal }),
      (answer) => sendAnswer(context, runId, { questionId: question.id, answer }),
    ),
  )
  if (!onPlan || planHash === undefined) return questions
  const review = promptFor(
    planHash,
    async (signal) => {
      const plan = await wholePlan(context.store, view)
      return plan && onPlan(plan, { signal })
    },
    (decision) => sendDecision(context, runId, { ...decision, planHash }),
  )
  return [...questions, review]
}

/** Shows one prompt at a time, and withdraws it when someone else has replied. */
export class Prompter {
  private current?: { id: string; withdraw: AbortController; done: boolean; failure?: { error: unknown } }
  private readonly declined = new Set<string>()

  constructor(private readonly onEnded: () => void) {}

  /** True once the current prompt has ended. Only a view that is read after that shows its effect. */
  get hasEnded(): boolean {
    return this.current?.done ?? false
  }

  /** Takes the prompts that are open now. True while one is showing. */
  update(prompts: Prompt[], hadEnded: boolean): boolean {
    const { current } = this
    const isOpen = prompts.some(({ id }) => id === current?.id)
    // A refusal is no error where someone else was quicker.
    if (hadEnded && current?.failure && (isOpen || !(current.failure.error instanceof WaggleError)))
      throw current.failure.error
    if (hadEnded || (!isOpen && !current?.failure)) this.withdraw()
    const next = prompts.find(({ id }) => !this.declined.has(id))
    if (!this.current && next) this.show(next)
    return this.current !== undefined
  }

  withdraw(): void {
    this.current?.withdraw.abort()
    this.current = undefined
  }

  private show({ id, ask }: Prompt): void {
    const shown: NonNullable<Prompter['current']> = { id, withdraw: new AbortController(), done: false }
    this.current = shown
    void ask(shown.withdraw.signal)
      .then(
        (hasReplied) => hasReplied || shown.withdraw.signal.aborted || this.declined.add(id),
        (error: unknown) => (shown.failure = { error }),
      )
      .finally(() => {
        shown.done = true
        this.onEnded()
      })
  }
}
