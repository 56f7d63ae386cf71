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
import { describeIssues } from '../../domain/errors.js'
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
  withVerdict,
  type Pending,
} from '../../domain/run/pending.js'
import { HOST_GONE, isShared, type Wants } from '../../domain/run/hosts.js'
import { isPaused, type RunInput, type RunLink, type WorkspaceRef } from '../../domain/run/input.js'
import { shownSettings, type Plan } from '../../domain/run/memo.js'
import { defaultAnswer, isApproval, type Answer, type Question } from '../../domain/run/questions.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import {
  askUserSchema,
  pauseSchema,
  receiptSchema,
  resumeSchema,
  reviewPlanSchema,
  type AskUser,
  type Decision,
  type ReviewPlan,
  type Verdict,
} from '../../domain/run/signals.js'
import { clip, excerpt } from '../../domain/text.js'
import { refusal } from './lifecycle.js'
import { currentMemo, makeSearchable, updateMemo } from './memo.js'
import { findFallbackHost, placeRun } from './placement.js'
import { askUserSignal, pauseSignal, resumeSignal, reviewPlanSignal } from './public-signals.js'
import { Run } from './run.js'
import { childAnswer, childReport, type ChildReport } from './signals.js'
import { WaitTimeline } from './timeline.js'

/** The one object that a top-level workflow takes over from itself when it continues as new. */
export interface Carried<State> {
  link: RunLink
  desk: Pending
  workspace: WorkspaceRef
  state: State
}

// Temporal's own limits are 10,000 signals, 51,200 events and 50 MiB.
const MAX_SIGNALS = 9000
const MAX_EVENTS = 45_000
const MAX_BYTES = 45_000_000

const isWithin = (ancestor: string, workflowId = ''): boolean => `${workflowId}/`.startsWith(`${ancestor}/`)

const unknownSignal = (name: string): Verdict =>
  refuse(`Ignored the signal ${clip(name, 100)}, which this run does not take from a person.`)

async function until<Value>(look: () => Value | undefined): Promise<Value> {
  await condition(() => look() !== undefined)
  return look() as Value
}

/** The workflow that a person started. It judges their signals, and shows in its memo what the whole run waits for. */
export class RootRun extends Run {
  private readonly desk: Pending
  /** The child that asked each open question. */
  private readonly askers = new Map<string, { workflowId: string; ticket: number }>()
  private readonly unshown: Verdict[] = []
  private readonly timeline = new WaitTimeline()
  private signals = 0
  private isCarrying = false
  private moving?: Promise<boolean>
  /** Set by a run that another host can take over. Gives what that host must have. */
  standInNeeds?: () => Pick<Wants, 'folder' | 'paths'>

  constructor(input: RunInput, carried?: Carried<unknown>) {
    const { workflowId } = workflowInfo()
    const { uid = uuid4() } = input
    super(carried?.link ?? { uid, rootId: workflowId, settings: settingsOf(input), resumes: 0 })
    this.desk = carried?.desk ?? nothingPending()
    if (this.desk.parked.length > 0) this.parkedAt = this.resumes
    this.judge(askUserSignal, askUserSchema, (payload) => this.onAnswer(payload))
    this.judge(reviewPlanSignal, reviewPlanSchema, (payload) => this.onReview(payload))
    this.judge(pauseSignal, pauseSchema, () => this.onPause())
    this.judge(resumeSignal, resumeSchema, (payload) => this.onResume(payload))
    childReport.handle(
      (report) => {
        this.signals++
        this.report(report)
      },
      (name) => this.ignore(name),
    )
    updateMemo({ uid: this.link.uid })
    this.showDesk()
  }

  /** Set where an earlier history showed a plan, and its review goes on. */
  get planUnderReview(): Plan | undefined {
    return this.desk.review?.plan
  }

  /** Whether Temporal would soon end the run, or take no more of the signals that it waits for. */
  get historyIsFull(): boolean {
    const { historyLength, historySize } = workflowInfo()
    const isDeaf = this.signals > MAX_SIGNALS && waitsForPerson(this.desk)
    return (isDeaf || historyLength > MAX_EVENTS || historySize > MAX_BYTES) && !this.canCarryWait
  }

  /** Claims the workspace and settles the models. Call it after every signal has its handler. */
  async open(
    input: RunInput,
    carried?: Carried<unknown>,
    { paths, ...options }: OpenOptions & Pick<Wants, 'paths'> = {},
  ): Promise<WorkspaceRef> {
    setDefaultSignalHandler((name) => this.ignore(name))
    if (carried) return carried.workspace
    if (isShared(workflowInfo().taskQueue))
      await this.place(
        { folder: input.workspace, makes: options.makeWorkspace ? 'new' : undefined, paths },
        input.host,
      )
    const opened = await this.onHost('open the workspace').openRun({
      runId: this.link.rootId,
      workspace: input.workspace,
      ...options,
    })
    if ('refused' in opened) throw refusal(opened.refused)
    this.link = { ...this.link, settings: { ...settingsOf(opened), ...this.settings } }
    updateMemo({ workspace: opened.workspace.root, ...shownSettings(this.settings) })
    if (opened.searchable) makeSearchable()
    return opened.workspace
  }

  /** Children survive no continue-as-new, so none may be running. */
  async continueAsNew(input: object, workspace: WorkspaceRef, state: unknown): Promise<never> {
    await this.settle()
    const { memo, typedSearchAttributes } = workflowInfo()
    const carried: Carried<unknown> = { link: this.link, desk: this.desk, workspace, state }
    return makeContinueAsNewFunc({ memo, typedSearchAttributes })(input, carried)
  }

  async continuingAsNew<Result>(
    continueAsNew: () => Promise<never>,
    work: () => Promise<Result>,
  ): Promise<Result> {
    let isOver = false
    const watching = condition(() => isOver || (this.historyIsLong && this.canCarryWait)).then(
      () => (isOver ? undefined : continueAsNew()),
      // A cancel ends the work too, once it has reached the children.
      () => undefined,
    )
    this.isCarrying = true
    const working = work().finally(() => {
      isOver = true
      this.isCarrying = false
    })
    const [result] = await Promise.all([working, watching])
    return result
  }

  /** Handles a signal from a person. A malformed one is refused in the memo, and the run goes on. */
  judge<Payload>(
    signal: { name: string },
    schema: z.ZodType<Payload>,
    decide: (payload: Payload) => Verdict,
  ): void {
    setHandler(defineSignal<[unknown]>(signal.name), (payload) => {
      const parsed = schema.safeParse(payload)
      const { accepted, message } = parsed.success
        ? decide(parsed.data)
        : refuse(`Ignored a malformed ${signal.name} signal: ${clip(describeIssues(parsed.error), 500)}`)
      this.announce({ accepted, message, ...receiptSchema.safeParse(payload).data })
    })
  }

  /** A question that an earlier history opened is not asked again. */
  async ask(agent: string, questions: Question[]): Promise<Answer> {
    const own = (this.desk.own ??= { id: this.openQuestion(agent, questions) })
    this.showDesk()
    const answer = await until(() => own.answer)
    this.desk.own = undefined
    return answer
  }

  /**
   * Shows a plan, and waits for the first valid decision on it. Silence is never consent.
   * A history that `continueAsNew` starts must come straight back here, with `planUnderReview`.
   */
  async review(plan: Plan, continueAsNew: () => Promise<never>): Promise<Decision> {
    if (!this.desk.review) this.desk.reviewing = plan.hash
    const review = (this.desk.review ??= { plan })
    this.showPlan(plan)
    this.showDesk()
    const decision = await this.continuingAsNew(continueAsNew, () => until(() => review.decision))
    this.desk.review = undefined
    return decision
  }

  /** For the next agent that reads notes. */
  leaveNote(note: string): void {
    this.desk.notes.push(note)
  }

  takeNotes(): string[] {
    return this.desk.notes.splice(0)
  }

  /** What the part of the run at this path, or any below it, needs from a person. */
  waitsFor(part: string): 'answer' | 'resume' | undefined {
    const isOfPart = (workflowId?: string) => isWithin(this.idOf(part), workflowId)
    if (this.desk.questions.some(({ id }) => isOfPart(this.askers.get(id)?.workflowId))) return 'answer'
    return this.desk.parked.some(({ workflowId }) => isOfPart(workflowId)) ? 'resume' : undefined
  }

  showPlan({ hash, text }: Plan): void {
    updateMemo({ plan: { hash, text: excerpt(text, 12_000, `\`${commands.show}\` prints the whole plan.`) } })
  }

  /** Something that the person should know, though it stops nothing. */
  notice(message: string): void {
    updateMemo({ notices: [...(currentMemo().notices ?? []).slice(-49), clip(message, 1000)] })
  }

  protected report(report: ChildReport): void {
    if (report.kind === 'asks') {
      const { workflowId, ticket } = report
      this.askers.set(this.openQuestion(report.agent, report.questions), { workflowId, ticket })
    } else if (report.kind === 'gone') {
      const lives = (workflowId?: string) => !isWithin(report.workflowId, workflowId)
      this.desk.questions = this.desk.questions.filter(({ id }) => lives(this.askers.get(id)?.workflowId))
      this.desk.parked = this.desk.parked.filter(({ workflowId }) => lives(workflowId))
    } else if (report.kind === 'hostReturned') {
      this.desk.parked = this.desk.parked.filter(({ cause }) => cause.reason !== HOST_GONE)
    } else if (report.resumes === this.link.resumes) {
      const { workflowId, cause } = report
      const isKnown = this.desk.parked.some(
        (each) => each.workflowId === workflowId && each.cause.reason === cause.reason,
      )
      if (!isKnown) this.desk.parked.push({ workflowId, cause })
    }
    this.showDesk()
  }

  protected async leaveHost(gone: string): Promise<boolean> {
    if (this.link.host !== gone) return true
    const needs = this.standInNeeds?.()
    if (!needs) return false
    return (this.moving ??= this.move(gone, needs).finally(() => (this.moving = undefined)))
  }

  private async place(wants: Omit<Wants, 'runId'>, named?: string): Promise<void> {
    const placed = await placeRun(
      this,
      { ...wants, runId: this.link.rootId, needs: currentMemo().needs },
      named,
    )
    if (typeof placed === 'string') throw refusal(placed)
    const { host, store } = placed.offer
    this.link = { ...this.link, host, storeId: store.id }
    updateMemo({ host, store })
    if (placed.warning) this.notice(placed.warning)
  }

  private async move(gone: string, needs: Pick<Wants, 'folder' | 'paths'>): Promise<boolean> {
    const { rootId: runId, storeId } = this.link
    const host = await findFallbackHost(this, { ...needs, runId, makes: 'again' }, gone, storeId)
    if (host === undefined || host === gone) return host === gone
    const opening = { runId, workspace: needs.folder, makeWorkspace: true, modelOptional: true }
    const opened = await this.tryOn(host, 'openRun', opening)
    if (!opened || 'refused' in opened) return false
    this.link = { ...this.link, host }
    updateMemo({ host })
    this.notice(
      `The host ${gone} does not answer, so the run goes on at ${host}, where its folder is written again from the store.`,
    )
    return true
  }

  /** A new history would begin a proposal's tries again, find them stored, and park once more. */
  private get canCarryWait(): boolean {
    const isRepairing = this.desk.parked.some(({ cause }) => cause.reason === 'bad_output')
    return this.isCarrying && this.isAtRest && waitsForPerson(this.desk) && !isRepairing
  }

  private openQuestion(agent: string, questions: Question[]): string {
    const id = `q${++this.desk.asked}`
    this.desk.questions.push({ id, agent, questions })
    return id
  }

  private onAnswer(payload: AskUser): Verdict {
    const { question, ...verdict } = judgeAnswer(this.desk, payload)
    if (question) {
      this.desk.questions = this.desk.questions.filter((open) => open !== question)
      const { answer } = payload
      const child = this.askers.get(question.id)
      if (child) this.post(childAnswer.send(child.workflowId, { ticket: child.ticket, answer }))
      else if (this.desk.own) this.desk.own.answer = answer
      this.askers.delete(question.id)
    } else if (verdict.accepted) {
      this.desk.notes.push([payload.answer].flat().join('\n'))
    }
    return verdict
  }

  private onReview(payload: ReviewPlan): Verdict {
    const verdict = judgeReview(this.desk, payload)
    if (verdict.accepted) {
      this.desk.reviewing = undefined
      this.desk.lastDecision = { planHash: payload.planHash, decision: payload.decision }
      if (this.desk.review) this.desk.review.decision = payload
    }
    return verdict
  }

  private onPause(): Verdict {
    // Release 0.1.0 refused this signal as unknown.
    if (!patched('pause-signal')) return unknownSignal(pauseSignal.name)
    if (isPaused(this.link)) return accept('The run was paused already.')
    this.desk.parked.push({ workflowId: this.link.rootId, cause: PAUSED })
    this.control({ pausedAt: this.link.resumes })
    return accept('Paused.')
  }

  private onResume(changes: Settings): Verdict {
    this.desk.parked = []
    this.control({ settings: { ...this.settings, ...settingsOf(changes) }, resumes: this.link.resumes + 1 })
    updateMemo(shownSettings(this.settings))
    return accept('Resumed.')
  }

  private ignore(signal: string): void {
    this.announce(unknownSignal(signal))
  }

  /** Thousands of signals can arrive at once, and a workflow task may take only seconds. They are shown together. */
  private announce(verdict: Verdict): void {
    this.signals++
    if (this.unshown.push(verdict) === 1) void Promise.resolve().then(() => this.showVerdicts())
  }

  private showVerdicts(): void {
    // After a task that ran out of time, this is called with no workflow, and an error would end the worker.
    if (!inWorkflowContext()) return
    const fresh = this.unshown.splice(0)
    const { verdicts = [], lastRefusal } = currentMemo()
    this.showDesk()
    updateMemo({
      verdicts: fresh.reduce(withVerdict, verdicts),
      lastRefusal: fresh.findLast(({ accepted }) => !accepted)?.message ?? lastRefusal,
    })
  }

  private showDesk(): void {
    if (this.settings.yes) {
      const { questions, reviewing } = this.desk
      for (const { id, questions: asked } of questions.filter((open) => !isApproval(open)))
        this.onAnswer({ questionId: id, answer: defaultAnswer(asked) })
      if (reviewing !== undefined) this.onReview({ decision: 'approve', planHash: reviewing })
    }
    updateMemo(describePending(this.link.rootId, this.desk))
    this.timeline.show(summarizeWaits(this.desk))
  }
}
