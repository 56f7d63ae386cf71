/** Follows one turn to its end: shows its progress, and puts its questions and its plan to the user. */
import { planDraftOf, redactor, type ProcessInfo, type RunHandle } from '../../client/index.js'
import { executorText } from '../../domain/run/describe.js'
import type { RunEvent } from '../../domain/run/events.js'
import type { Cause, Plan } from '../../domain/run/memo.js'
import type { PendingQuestion } from '../../domain/run/questions.js'
import type { WithDialog } from '../terminal/dialog.js'
import { Progress } from '../terminal/progress.js'
import { askQuestion } from '../terminal/question.js'
import { reviewPlan } from '../terminal/review.js'
import { screen, wrapped } from '../terminal/screen.js'
import { clean } from '../views/clean.js'
import { dim, lines, yellow } from '../views/style.js'
import type { Composer } from './composer.js'
import { ANSWERED_ELSEWHERE } from './dialogs.js'
import type { Mode, Status } from './status.js'
import { parkedView, problemView, processesView, turnEnd, userMessage } from './views.js'

export interface TurnDeps {
  composer: Composer
  status: Status
  withDialog: WithDialog
  leaving: AbortSignal
  env: NodeJS.ProcessEnv
  processes: () => Promise<ProcessInfo[]>
}

export class Turn {
  /** Resolves once the turn's end is on the screen, or its events can no longer be read. */
  followed: Promise<void> = Promise.resolve()
  hasEnded = false
  private isFollowing = false
  private cursor?: string
  private readonly shown: NonNullable<Status['turn']>
  /** The open prompts, by a question's id or a plan's hash. */
  private readonly prompts = new Map<string, AbortController>()
  private readonly progress = new Progress({
    diffOf: ({ callId }) => this.run.callDiff(callId),
    inConversation: true,
    isWaiting: () => this.prompts.size > 0 || this.shown.state === 'parked',
  })

  /** `shownTask` is on the screen already, and is not shown again when the agent reads it. */
  constructor(
    readonly run: RunHandle,
    private readonly deps: TurnDeps,
    mode: Mode,
    private shownTask?: string,
  ) {
    this.shown = deps.status.turn = { mode, state: 'running' }
  }

  /** Starts to read the turn's events, or takes that up again after a failure. */
  follow(): void {
    if (this.isFollowing || this.hasEnded) return
    this.isFollowing = true
    if (this.cursor !== undefined) this.setState('running')
    this.followed = this.readEvents()
      .catch((error: unknown) => {
        if (this.deps.leaving.aborted) return
        screen.print(problemView(error))
        this.setState('parked')
      })
      .finally(() => (this.isFollowing = false))
  }

  async stop(): Promise<void> {
    if (this.hasEnded) return
    const before = this.shown.state
    this.setState('stopping')
    try {
      await this.run.cancel()
    } catch (error) {
      // The turn may have ended by itself meanwhile.
      if ((await this.run.status().catch(() => undefined))?.open !== false) {
        this.setState(before)
        throw error
      }
    }
    this.follow()
    await this.followed
  }

  private async readEvents(): Promise<void> {
    const { leaving } = this.deps
    for await (const event of this.run.events({ after: this.cursor, signal: leaving })) {
      await this.progress.show(event)
      await this.react(event)
      this.cursor = event.cursor ?? this.cursor
    }
    if (!leaving.aborted) await this.showEnd()
  }

  private async react(event: RunEvent): Promise<void> {
    switch (event.type) {
      case 'message':
        this.onMessage(event.text)
        break
      case 'phase':
        // Only an approval takes a turn from planning to executing.
        if (event.phase === 'executing' && this.shown.mode === 'plan')
          this.deps.status.mode = this.shown.mode = 'execute'
        break
      case 'question':
        this.onQuestion(event.question)
        break
      case 'review':
        this.onReview(event.plan)
        break
      case 'question_closed':
        this.closePrompt(event.questionId, ANSWERED_ELSEWHERE)
        break
      case 'review_closed':
        this.closePrompt(event.planHash, ANSWERED_ELSEWHERE)
        break
      case 'parked':
        await this.onParked(event.interrupted)
        break
      case 'resumed':
        if (this.shown.state === 'parked') this.setState('running')
        break
      default:
      // Progress shows the rest.
    }
  }

  private onQuestion(question: PendingQuestion): void {
    this.prompt(
      question.id,
      (dismissed) => askQuestion(question, dismissed, this.deps.withDialog),
      async (answer) => {
        const verdict = await this.run.answer(answer, { questionId: question.id })
        // Any text but a clear yes denies a host, so say how it was read.
        if (question.questions[0]?.allowsHosts) screen.print(wrapped(dim(clean(verdict))))
      },
    )
  }

  private onReview(plan: Plan): void {
    const { run, deps } = this
    const ask = async (dismissed: AbortSignal) => {
      const result = await run.status()
      const draft = await planDraftOf(result, deps.env)
      return reviewPlan(
        plan,
        { kind: result.kind, draft, executor: executorText(result), inConversation: true },
        dismissed,
        deps.withDialog,
      )
    }
    this.prompt(plan.hash, ask, (decision) => run.review({ ...decision, planHash: plan.hash }))
  }

  private async onParked(cause: Cause): Promise<void> {
    const { interrupted, wakeAt } = await this.run.status()
    // A turn's past is replayed on going on with it, and advice for a cause that has passed would mislead.
    if (interrupted?.reason !== cause.reason) return
    screen.print(parkedView(cause, wakeAt))
    this.setState('parked')
  }

  private onMessage(text: string): void {
    const redact = redactor(this.deps.env)
    const isThis = (sent: string | undefined) => sent !== undefined && redact(sent) === text
    if (isThis(this.shownTask)) {
      this.shownTask = undefined
      return
    }
    const { waiting } = this.deps.status
    const index = waiting.findIndex((message) => isThis(message.text))
    if (index !== -1) waiting.splice(index, 1)
    screen.print(`\n${userMessage(text)}\n`)
  }

  /** Asks until the run has taken a reply. No reply, as on Esc, stops the turn. */
  private prompt<Reply>(
    id: string,
    ask: (dismissed: AbortSignal) => Promise<Reply | undefined>,
    send: (reply: Reply) => Promise<unknown>,
  ): void {
    const closing = new AbortController()
    const isOver = () => closing.signal.aborted || this.deps.leaving.aborted
    const showProblem = (error: unknown) => {
      if (!isOver()) screen.print(problemView(error))
    }
    const askAndSend = async (): Promise<void> => {
      const reply = await ask(closing.signal)
      if (isOver()) return
      await (reply === undefined ? this.stop() : send(reply)).catch((error: unknown) => {
        showProblem(error)
        return isOver() ? undefined : askAndSend()
      })
    }
    this.prompts.set(id, closing)
    askAndSend().catch(showProblem)
  }

  private closePrompt(id: string, reason?: string): void {
    this.prompts.get(id)?.abort(reason)
    this.prompts.delete(id)
  }

  private setState(state: typeof this.shown.state): void {
    this.shown.state = state
    this.deps.composer.refresh()
  }

  private async showEnd(): Promise<void> {
    const { status } = this.deps
    for (const id of this.prompts.keys()) this.closePrompt(id)
    const [result, files, processes] = await Promise.all([
      this.run.status(),
      this.run.changedFiles(),
      this.deps.processes(),
    ])
    this.hasEnded = true
    status.turn = undefined
    this.progress.stop()
    screen.print(`\n${wrapped(lines(turnEnd(result, files), processesView(processes)))}`)
    this.returnUnread()
  }

  /** Shows the notes that the turn ended without reading. The conversation keeps them for its next turn. */
  returnUnread(): void {
    const { status } = this.deps
    const unread = status.waiting.filter(({ isSent }) => isSent)
    if (unread.length === 0) return
    status.waiting = status.waiting.filter(({ isSent }) => !isSent)
    for (const { text } of unread) screen.print(`\n${userMessage(text)}`)
    screen.print(wrapped(yellow('The agent has not read this yet. It will, with your next message.')))
  }
}
