/** Stays with a run until it ends, or can go no further without a person who is not here. */
import { isDeepStrictEqual } from 'node:util'
import { WaggleError } from '../../domain/errors.js'
import type { RunEvent } from '../../domain/run/events.js'
import type { Plan } from '../../domain/run/memo.js'
import { notificationsBetween } from '../../domain/run/notifications.js'
import type { Answer, PendingQuestion } from '../../domain/run/questions.js'
import type { Decision } from '../../domain/run/signals.js'
import type { RunEventBus } from './event-bus.js'
import type { RunView } from '../runs/view.js'

/** `signal` aborts when the matter is settled elsewhere. Giving undefined leaves the run waiting. */
type Prompt<Matter, Reply> = (
  matter: Matter,
  context: { signal: AbortSignal },
) => Reply | undefined | Promise<Reply | undefined>

export interface Follower {
  onEvent?: (event: RunEvent) => void
  onQuestion?: Prompt<PendingQuestion, Answer>
  onPlan?: Prompt<Plan, Decision>
  /** Stops this process's work on the run, which stays open for `resume`. */
  pause?: AbortSignal
  /** Cancels the run. */
  signal?: AbortSignal
  /** Stays while the run waits for a person, so that a reply from anywhere carries it on. */
  stay?: boolean
  /** @internal Called once, when the run can no longer refuse its input. */
  onUnderWay?: (view: RunView) => unknown
}

export interface Followed {
  runId: string
  pulse: RunEventBus
  read: () => Promise<RunView>
  standsStill: (view: RunView) => Promise<boolean>
  plan: (view: RunView) => Promise<Plan | undefined>
  answer: (questionId: string, answer: Answer) => Promise<unknown>
  review: (planHash: string, decision: Decision) => Promise<unknown>
  cancel: () => Promise<unknown>
}

interface Matter {
  id: string
  /** False where the person left it open. */
  settle: (signal: AbortSignal) => Promise<boolean>
}

function mattersOf(run: Followed, view: RunView, { onQuestion, onPlan }: Follower): Matter[] {
  const matter = <Reply>(
    id: string,
    prompt: (signal: AbortSignal) => Promise<Reply | undefined>,
    send: (reply: Reply) => Promise<unknown>,
  ): Matter => ({
    id,
    settle: async (signal) => {
      const reply = await prompt(signal)
      if (reply !== undefined && !signal.aborted) await send(reply)
      return reply !== undefined
    },
  })
  const questions = (onQuestion ? (view.questions ?? []) : []).map((question) =>
    matter(
      question.id,
      async (signal) => onQuestion?.(question, { signal }),
      (answer) => run.answer(question.id, answer),
    ),
  )
  const { planHash } = view
  if (!onPlan || planHash === undefined) return questions
  const review = async (signal: AbortSignal) => {
    const plan = await run.plan(view)
    return plan && onPlan(plan, { signal })
  }
  return [...questions, matter(planHash, review, (decision) => run.review(planHash, decision))]
}

/** Puts one matter at a time to the follower, and withdraws it when it is settled elsewhere. */
class Prompter {
  private current?: { id: string; withdraw: AbortController; done: boolean; failure?: { error: unknown } }
  private readonly leftOpen = new Set<string>()

  constructor(private readonly onSettled: () => void) {}

  /** True once the current prompt has ended. Only a view read after that says how it went. */
  get hasEnded(): boolean {
    return this.current?.done ?? false
  }

  /** True while a prompt is showing. */
  update(matters: Matter[], hadEnded: boolean): boolean {
    const { current } = this
    const isOpen = matters.some(({ id }) => id === current?.id)
    // A refusal is no fault where someone else was simply quicker.
    if (hadEnded && current?.failure && (isOpen || !(current.failure.error instanceof WaggleError)))
      throw current.failure.error
    if (hadEnded || (!isOpen && !current?.failure)) this.withdraw()
    const next = matters.find(({ id }) => !this.leftOpen.has(id))
    if (!this.current && next) this.show(next)
    return this.current !== undefined
  }

  withdraw(): void {
    this.current?.withdraw.abort()
    this.current = undefined
  }

  private show({ id, settle }: Matter): void {
    const prompt: NonNullable<Prompter['current']> = { id, withdraw: new AbortController(), done: false }
    this.current = prompt
    void settle(prompt.withdraw.signal)
      .then(
        (settled) => settled || prompt.withdraw.signal.aborted || this.leftOpen.add(id),
        (error: unknown) => (prompt.failure = { error }),
      )
      .finally(() => {
        prompt.done = true
        this.onSettled()
      })
  }
}

function announceChanges(before: RunView, view: RunView, { onEvent }: Follower): void {
  if (view.phase !== undefined && view.phase !== before.phase) onEvent?.({ type: 'phase', phase: view.phase })
  for (const message of view.notices ?? [])
    if (!before.notices?.includes(message)) onEvent?.({ type: 'notice', message })
  if (view.research && !isDeepStrictEqual(view.research, before.research))
    onEvent?.({ type: 'progress', research: view.research })
  if (view.project && !isDeepStrictEqual(view.project, before.project))
    onEvent?.({ type: 'project', project: view.project })
}

/** No prompt and no stop tells one who stays what the run waits for. */
function announceWaits(before: Partial<RunView>, view: RunView, { onEvent }: Follower): void {
  const news = notificationsBetween(before, view).filter(({ event }) => event !== 'ended')
  for (const { event, message } of news)
    onEvent?.({ type: 'notice', message: event === 'question' ? `Question: ${message}` : message })
  if (view.next !== undefined && view.next !== before.next)
    onEvent?.({ type: 'notice', message: `Waiting for: ${view.next}` })
}

/** In these phases a workflow may yet refuse its input, until it calls a model. */
const CHECKING = [undefined, 'reading', 'recovering', 'complete', 'failed']

const isUnderWay = ({ phase, status }: RunView): boolean => !CHECKING.includes(phase) || status !== 'running'

/** `isLeft` ends the following, when the worker that served the run has gone. */
export async function follow(
  run: Followed,
  start: RunView,
  follower: Follower,
  isLeft?: (view: RunView) => Promise<boolean>,
): Promise<RunView> {
  const { runId, pulse } = run
  const look = () => pulse.changed(runId)
  const prompter = new Prompter(look)
  const done = new AbortController()
  for (const signal of [follower.pause, follower.signal])
    signal?.addEventListener('abort', look, { signal: done.signal })
  // Research or a project that is taken up again starts by saying where it stands.
  let seen: RunView =
    (start.research ?? start.project)
      ? { ...start, phase: undefined, research: undefined, project: undefined }
      : start
  let looks = 0
  let cancelled = false
  let { onUnderWay } = follower
  let calledModel = false
  const stopListening = pulse.listen(start.uid ?? '', ({ type }) => (calledModel ||= type === 'model_start'))
  try {
    const lookOnce = async () => {
      if (follower.signal?.aborted && !cancelled) {
        cancelled = true
        await run.cancel()
      }
      const { hasEnded } = prompter
      const view = await run.read()
      announceChanges(seen, view, follower)
      if (follower.stay && view.open) announceWaits(looks++ === 0 ? {} : seen, view, follower)
      seen = view
      if (!view.open || follower.pause?.aborted || (await isLeft?.(view))) return view
      if (onUnderWay && (calledModel || isUnderWay(view))) {
        await onUnderWay(view)
        onUnderWay = undefined
      }
      if (cancelled || prompter.update(mattersOf(run, view, follower), hasEnded)) return undefined
      return !follower.stay && view.status !== 'running' && (await run.standsStill(view)) ? view : undefined
    }
    return await pulse.until(runId, lookOnce, { isServedHere: isLeft === undefined })
  } finally {
    done.abort()
    stopListening()
    prompter.withdraw()
  }
}
