import {
  condition,
  defineSignal,
  inWorkflowContext,
  makeContinueAsNewFunc,
  patched,
  setDefaultSignalHandler,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow'
import type { z } from 'zod'
import type { OpenOptions } from '../../activities/run/open.js'
import { commands } from '../../domain/commands.js'
import { describeIssues, messageOf } from '../../domain/errors.js'
import {
  accept,
  describePending,
  nothingPending,
  judgeAnswer,
  judgeReview,
  PAUSED,
  refuse,
  summarizeWaits,
  waitsForPerson,
  withParked,
  withVerdict,
  type Pending,
} from '../../domain/run/pending.js'
import { decisionIn, knownAnswer, NOBODY_ASKED, unaskedNotice } from '../../domain/network/question.js'
import { requireResumableWith, traitsOf, type RunTraits } from '../../domain/run/executors.js'
import { fitMemo } from '../../domain/run/fit-memo.js'
import { HOST_GONE, isShared, type HostRequirements } from '../../domain/run/hosts.js'
import {
  isPaused,
  type RunInput,
  type RunKind,
  type RunLink,
  type WorkspaceRef,
} from '../../domain/run/input.js'
import { memoSettings, type Memo, type Plan } from '../../domain/run/memo.js'
import {
  defaultAnswer,
  hostsAskedIn,
  isApproval,
  type Answer,
  type Question,
} from '../../domain/run/questions.js'
import { settingsOf, withChanges } from '../../domain/run/settings.js'
import {
  askUserSchema,
  pauseSchema,
  receiptSchema,
  resumeSchema,
  reviewPlanSchema,
  STOP_WAKING,
  type AskUser,
  type Decision,
  type Resume,
  type ReviewPlan,
  type Verdict,
} from '../../domain/run/signals.js'
import type { Wake } from '../../domain/run/wake.js'
import { clip, excerpt } from '../../domain/text.js'
import { refusal } from './lifecycle.js'
import { addNotice, currentMemo, makeSearchable, updateMemo } from './memo.js'
import { askUserSignal, pauseSignal, resumeSignal, reviewPlanSignal } from './public-signals.js'
import { Run } from './run.js'
import { childAnswer, childReport, childWake, type ChildReport } from './signals.js'
import { WaitTimeline } from './timeline.js'
import { acceptWake, wakeCounts, WakeTimer } from './wake.js'

/** The state that a root workflow passes to its next execution when it continues as new. */
export interface Carried<State> {
  link: RunLink
  /** Stored in histories under this name. */
  desk: Pending
  workspace: WorkspaceRef
  state: State
  /** The fields that the new execution's memo starts with excerpts of. */
  wholeMemo?: Partial<Memo>
}

// Temporal's own limits are 10,000 signals, 51,200 events and 50 MiB.
const MAX_SIGNALS = 9000
const MAX_EVENTS = 45_000
const MAX_BYTES = 45_000_000

const isSelfOrAncestor = (ancestor: string, workflowId = ''): boolean =>
  `${workflowId}/`.startsWith(`${ancestor}/`)

const unknownSignal = (name: string): Verdict =>
  refuse(`Ignored the signal ${clip(name, 100)}, which this run does not take from a person.`)

async function until<Value>(read: () => Value | undefined): Promise<Value> {
  await condition(() => read() !== undefined)
  return read() as Value
}

/** The root workflow of a run. It handles people's signals, and shows in its memo what the whole run waits for. */
export class RootRun extends Run {
  private readonly pending: Pending
  /** The child that asked each open question. */
  private readonly askers = new Map<string, { workflowId: string; ticket: number }>()
  private readonly unpublishedVerdicts: Verdict[] = []
  private readonly timeline = new WaitTimeline()
  private readonly wakeTimer: WakeTimer
  private readonly traits: RunTraits
  private signalCount = 0
  private mayContinueAsNew = false

  constructor(input: RunInput, carried?: Carried<unknown>) {
    const { workflowId, workflowType } = workflowInfo()
    const { uid = uuid4() } = input
    super(carried?.link ?? { uid, rootId: workflowId, settings: settingsOf(input), resumes: 0 })
    this.traits = traitsOf(workflowType as RunKind, input)
    if (carried?.wholeMemo) updateMemo({ ...carried.wholeMemo, excerpts: undefined })
    this.pending = carried?.desk ?? nothingPending()
    if (this.pending.parked.length > 0) this.parkedAt = this.resumes
    this.earlierWakes = wakeCounts(this.pending.parked)
    this.wakeTimer = new WakeTimer(this.pending, (wakes) => this.onWakes(wakes))
    this.handleSignal(askUserSignal, askUserSchema, (payload) => this.onAnswer(payload))
    this.handleSignal(reviewPlanSignal, reviewPlanSchema, (payload) => this.onReview(payload))
    this.handleSignal(pauseSignal, pauseSchema, () => this.onPause())
    this.handleSignal(resumeSignal, resumeSchema, (payload) => this.onResume(payload))
    this.handleSignal({ name: STOP_WAKING }, receiptSchema, () => this.onStopWaking())
    childReport.handle(
      (report) => {
        this.signalCount++
        this.report(report)
      },
      (name) => this.refuseUnknownSignal(name),
    )
    updateMemo({ uid: this.link.uid })
    this.publishPending()
  }

  /** Set if the run continued as new during a review, which is still open. */
  get planUnderReview(): Plan | undefined {
    return this.pending.review?.plan
  }

  /** Whether the run is near Temporal's limit on history or signals, and cannot continue as new. */
  get historyIsFull(): boolean {
    const { historyLength, historySize } = workflowInfo()
    const nearSignalLimit = this.signalCount > MAX_SIGNALS && waitsForPerson(this.pending)
    return (
      (nearSignalLimit || historyLength > MAX_EVENTS || historySize > MAX_BYTES) &&
      !this.canContinueAsNewWhileWaiting
    )
  }

  /** Whether to head for continue-as-new at any cost, since Temporal's limits are in sight. */
  get historyIsNearlyFull(): boolean {
    const { historyLength, historySize } = workflowInfo()
    return historyLength > MAX_EVENTS * 0.8 || historySize > MAX_BYTES * 0.8
  }

  /** Claims the workspace and chooses the models. Call it after every signal has its handler. */
  async open(
    input: RunInput & { disableAskUser?: boolean },
    carried?: Carried<unknown>,
    { paths, ...options }: OpenOptions & Pick<HostRequirements, 'paths'> = {},
  ): Promise<WorkspaceRef> {
    setDefaultSignalHandler((name) => this.refuseUnknownSignal(name))
    if (carried) return carried.workspace
    if (isShared(workflowInfo().taskQueue))
      await this.placement.place(
        {
          folder: input.workspace,
          makes: options.makeWorkspace ? 'new' : undefined,
          paths,
          sources: options.sources,
        },
        input.host,
      )
    const opened = await this.onHost('open the workspace').openRun({
      runId: this.link.rootId,
      workspace: input.workspace,
      traits: this.traits,
      ...options,
    })
    if ('refused' in opened) throw refusal(opened.refused, opened.code)
    this.link = { ...this.link, settings: { ...settingsOf(opened), ...this.settings } }
    this.addHosts({ granted: opened.grantedHosts })
    this.pending.asksNobody = input.disableAskUser ?? opened.disableAskUser
    const page = currentMemo().page ?? opened.page
    updateMemo({ workspace: opened.workspace.root, page, ...memoSettings(this.settings) })
    if (opened.searchable) makeSearchable()
    for (const notice of input.notices ?? []) this.notice(notice)
    this.showModelNotices(opened.notices)
    return opened.workspace
  }

  /** Children do not survive continue-as-new, so none may be running. */
  async continueAsNew(input: object, workspace: WorkspaceRef, state: unknown): Promise<never> {
    await this.flushSignals()
    const { typedSearchAttributes } = workflowInfo()
    const { memo, whole } = fitMemo(currentMemo())
    const carried: Carried<unknown> = { link: this.link, desk: this.pending, workspace, state }
    if (memo.excerpts) carried.wholeMemo = whole
    return makeContinueAsNewFunc({ memo, typedSearchAttributes })(input, carried)
  }

  async continuingAsNew<Result>(
    continueAsNew: () => Promise<never>,
    work: () => Promise<Result>,
  ): Promise<Result> {
    let isDone = false
    const watching = condition(
      () => isDone || (this.historyIsLong && this.canContinueAsNewWhileWaiting),
    ).then(
      () => (isDone ? undefined : continueAsNew()),
      // A cancel ends the work too, once it has reached the children.
      () => undefined,
    )
    this.mayContinueAsNew = true
    const working = work().finally(() => {
      isDone = true
      this.mayContinueAsNew = false
    })
    const [result] = await Promise.all([working, watching])
    return result
  }

  /** Handles a signal from a person. A malformed one is refused in the memo, and the run goes on. */
  handleSignal<Payload>(
    signal: { name: string },
    schema: z.ZodType<Payload>,
    decide: (payload: Payload) => Verdict,
  ): void {
    setHandler(defineSignal<[unknown]>(signal.name), (payload) => {
      const parsed = schema.safeParse(payload)
      const { accepted, message } = parsed.success
        ? decide(parsed.data)
        : refuse(`Ignored a malformed ${signal.name} signal: ${clip(describeIssues(parsed.error), 500)}`)
      this.recordVerdict({ accepted, message, ...receiptSchema.safeParse(payload).data })
    })
  }

  /** A question that was opened before continue-as-new is not asked again. */
  async ask(agent: string, questions: Question[]): Promise<Answer> {
    const own = (this.pending.own ??= { id: this.openQuestion(agent, questions) })
    this.publishPending()
    const answer = await until(() => own.answer)
    this.pending.own = undefined
    return answer
  }

  /**
   * Shows a plan, and waits with no timeout for the first valid decision on it. After `continueAsNew`, the next
   * execution must call this again at once, with `planUnderReview`.
   */
  async review(plan: Plan, continueAsNew: () => Promise<never>): Promise<Decision> {
    if (!this.pending.review) this.pending.reviewing = plan.hash
    const review = (this.pending.review ??= { plan })
    this.showPlan(plan)
    this.publishPending()
    const decision = await this.continuingAsNew(continueAsNew, () => until(() => review.decision))
    this.pending.review = undefined
    return decision
  }

  /** Queues a note for the next agent that reads notes. */
  leaveNote(note: string): void {
    this.pending.notes.push(note)
  }

  /** False while the root's own question is open, since its agent must first take the answer. */
  get hasNotes(): boolean {
    return this.pending.notes.length > 0 && !this.pending.own
  }

  get unreadNotes(): readonly string[] {
    return this.pending.notes
  }

  takeNotes(): string[] {
    return this.pending.notes.splice(0)
  }

  /** What the session or task at this path, or any child of it, needs from a person. */
  waitsFor(part: string): 'answer' | 'resume' | undefined {
    const isOfPart = (workflowId?: string) => isSelfOrAncestor(this.idOf(part), workflowId)
    if (this.pending.questions.some(({ id }) => isOfPart(this.askers.get(id)?.workflowId))) return 'answer'
    return this.pending.parked.some(({ workflowId }) => isOfPart(workflowId)) ? 'resume' : undefined
  }

  showPlan({ hash, text }: Plan): void {
    updateMemo({ plan: { hash, text: excerpt(text, 12_000, `\`${commands.show}\` prints the whole plan.`) } })
  }

  /** Something that the person should know, though it stops nothing. */
  notice(message: string): void {
    addNotice(message)
  }

  protected report(report: ChildReport): void {
    if (report.kind === 'asks') {
      const { workflowId, ticket } = report
      this.askers.set(this.openQuestion(report.agent, report.questions), { workflowId, ticket })
    } else if (report.kind === 'gone') {
      const survives = (workflowId?: string) => !isSelfOrAncestor(report.workflowId, workflowId)
      this.pending.questions = this.pending.questions.filter(({ id }) =>
        survives(this.askers.get(id)?.workflowId),
      )
      this.pending.parked = this.pending.parked.filter(({ workflowId }) => survives(workflowId))
    } else if (report.kind === 'notice') {
      this.notice(report.message)
    } else if (report.kind === 'hostReturned') {
      this.pending.parked = this.pending.parked.filter(({ cause }) => cause.reason !== HOST_GONE)
    } else if (report.resumes === this.link.resumes) {
      const { workflowId, cause } = report
      this.pending.parked = withParked(this.pending.parked, {
        workflowId,
        cause,
        wake: acceptWake(report.wake),
      })
    }
    this.publishPending()
  }

  /** False during a proposal's repair: the next execution would replay its stored tries, and park again. */
  private get canContinueAsNewWhileWaiting(): boolean {
    const isRepairing = this.pending.parked.some(({ cause }) => cause.reason === 'bad_output')
    const isIdle = this.isIdle && !this.wakeTimer.isDue
    return this.mayContinueAsNew && isIdle && waitsForPerson(this.pending) && !isRepairing
  }

  private openQuestion(agent: string, questions: Question[]): string {
    const id = `q${++this.pending.asked}`
    this.pending.questions.push({ id, agent, questions })
    return id
  }

  private onAnswer(payload: AskUser): Verdict {
    const { question, ...verdict } = judgeAnswer(this.pending, payload)
    if (question) {
      this.pending.questions = this.pending.questions.filter((open) => open !== question)
      const { answer } = payload
      const hosts = hostsAskedIn(question)
      if (hosts) this.decideHosts(hosts, decisionIn(answer))
      const child = this.askers.get(question.id)
      if (child) this.trackSignal(childAnswer.send(child.workflowId, { ticket: child.ticket, answer }))
      else if (this.pending.own) this.pending.own.answer = answer
      this.askers.delete(question.id)
    } else if (verdict.accepted) {
      this.pending.notes.push([payload.answer].flat().join('\n'))
    }
    return verdict
  }

  private onReview(payload: ReviewPlan): Verdict {
    const verdict = judgeReview(this.pending, payload)
    if (verdict.accepted) {
      this.pending.reviewing = undefined
      this.pending.lastDecision = { planHash: payload.planHash, decision: payload.decision }
      if (this.pending.review) this.pending.review.decision = payload
    }
    return verdict
  }

  private onPause(): Verdict {
    // Release 0.1.0 refused this signal as unknown.
    if (!patched('pause-signal')) return unknownSignal(pauseSignal.name)
    if (isPaused(this.link)) return accept('The run was paused already.')
    this.pending.parked.push({ workflowId: this.link.rootId, cause: PAUSED })
    this.applyControl({ pausedAt: this.link.resumes })
    return accept('Paused.')
  }

  private onResume({ workspace, ...changes }: Resume): Verdict {
    try {
      requireResumableWith(this.traits, { ...this.settings, phase: currentMemo().phase }, changes)
    } catch (error) {
      return refuse(messageOf(error))
    }
    if (workspace !== undefined) {
      this.link = { ...this.link, movedTo: workspace }
      updateMemo({ workspace })
      if (
        workflowInfo()
          .typedSearchAttributes.getAll()
          .some(({ key }) => key.name === 'WaggleWorkspace')
      )
        makeSearchable()
    }
    this.pending.parked = []
    this.earlierWakes.clear()
    this.applyControl({
      settings: withChanges(this.settings, changes),
      resumes: this.link.resumes + 1,
    })
    updateMemo(memoSettings(this.settings))
    // A process with a ceiling judges a run by its input and its memo.
    const { sandbox, allowNetwork, mcpConfig, executor, executorEnv } = changes
    const power = sandbox ?? allowNetwork ?? mcpConfig ?? executor ?? executorEnv
    if (power !== undefined && patched('settings-in-memo')) updateMemo({ settings: this.settings })
    return accept('Resumed.')
  }

  private onWakes(wakes: Wake[]): void {
    for (const { workflowId, ticket } of wakes) {
      if (workflowId === this.link.rootId) this.wake(ticket)
      else this.trackSignal(childWake.send(workflowId, { ticket }))
    }
    if (this.pending.parked.length === 0) this.parkedAt = -1
    this.publishPending()
  }

  private onStopWaking(): Verdict {
    for (const parked of this.pending.parked) parked.wake = undefined
    return accept('The run stays parked until it is resumed.')
  }

  private refuseUnknownSignal(signal: string): void {
    this.recordVerdict(unknownSignal(signal))
  }

  /** Batches verdicts into one memo update, since thousands of signals can arrive in one time-limited workflow task. */
  private recordVerdict(verdict: Verdict): void {
    this.signalCount++
    if (this.unpublishedVerdicts.push(verdict) === 1)
      void Promise.resolve().then(() => this.publishVerdicts())
  }

  private publishVerdicts(): void {
    // After a workflow task times out, this runs outside any workflow, where an error would crash the worker.
    if (!inWorkflowContext()) return
    const fresh = this.unpublishedVerdicts.splice(0)
    const { verdicts = [], lastRefusal } = currentMemo()
    this.publishPending()
    updateMemo({
      verdicts: fresh.reduce(withVerdict, verdicts),
      lastRefusal: fresh.findLast(({ accepted }) => !accepted)?.message ?? lastRefusal,
    })
  }

  /** Closes the questions about hosts that need no person, or can have none. This never allows a host. */
  private answerHostQuestions(): void {
    for (const open of this.pending.questions) {
      const hosts = hostsAskedIn(open)
      if (!hosts) continue
      const asksNobody = this.settings.yes === true || this.pending.asksNobody === true
      const answer = knownAnswer(hosts, this.link) ?? (asksNobody ? NOBODY_ASKED : undefined)
      const notice = unaskedNotice(hosts)
      if (answer === NOBODY_ASKED && !currentMemo().notices?.includes(notice)) this.notice(notice)
      if (answer !== undefined) this.onAnswer({ questionId: open.id, answer })
    }
  }

  private publishPending(): void {
    this.answerHostQuestions()
    if (this.settings.yes) {
      const { questions, reviewing } = this.pending
      for (const { id, questions: asked } of questions.filter((open) => !isApproval(open)))
        this.onAnswer({ questionId: id, answer: defaultAnswer(asked) })
      if (reviewing !== undefined) this.onReview({ decision: 'approve', planHash: reviewing })
    }
    updateMemo(describePending(this.link.rootId, this.pending))
    this.timeline.show(summarizeWaits(this.pending))
    this.wakeTimer.update()
  }
}
