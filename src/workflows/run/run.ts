import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  rootCause,
  scheduleActivity,
  startChild,
  TimeoutFailure,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow'
import type { Activities } from '../../activities/index.js'
import type { StopReason } from '../../domain/errors.js'
import { DEFAULT_HOST_TIMEOUT, hostGone, hostQueueOf } from '../../domain/run/hosts.js'
import { isLater, isPaused, type RunControl, type RunLink, type StepContext } from '../../domain/run/input.js'
import type { Cause } from '../../domain/run/memo.js'
import type { Answer, Question } from '../../domain/run/questions.js'
import { DEFAULT_HISTORY_LIMIT, type Settings } from '../../domain/run/settings.js'
import { Pacer } from './pacer.js'
import { childResume, type ChildReport } from './signals.js'

const STEP: ActivityOptions = {
  startToCloseTimeout: '25 hours',
  heartbeatTimeout: '5 seconds',
  // No limit on attempts, since crashes count as attempts. The activity counts real failures, and sets their delays.
  retry: { initialInterval: '100 milliseconds', maximumInterval: '1 second' },
  // So that cancelling needs no worker that runs activities.
  cancellationType: 'TRY_CANCEL',
}

interface StepPolicy {
  /** Failures that the caller handles itself. They throw `StepFailed` and do not park the run. */
  giveUpOn?: (reason: StopReason) => boolean
  /** The path of the session or task that the step belongs to, which counts as parked when the step is. */
  part?: string
}

export class StepFailed extends ApplicationFailure {
  constructor(
    readonly reason: StopReason,
    message: string,
  ) {
    super(message, reason, true)
  }
}

function causeOf(error: ActivityFailure): Cause {
  const failure = error.cause instanceof ApplicationFailure ? error.cause : undefined
  const detail = failure?.details?.[0]
  return {
    reason: (failure?.type as StopReason | undefined) || 'unexpected',
    message: rootCause(error) ?? error.message,
    resumeWith: typeof detail === 'string' ? detail : undefined,
  }
}

type ResultOf<Name extends keyof Activities> = Awaited<ReturnType<Activities[Name]>>

type Routing = StepPolicy & { needsHost?: boolean }

const wasNotTaken = (error: unknown): boolean =>
  error instanceof ActivityFailure && error.cause instanceof TimeoutFailure

/** What every workflow of a run shares: running steps and children, parking, and asking a person. */
export abstract class Run {
  private readonly children = new Set<string>()
  private readonly pacer = new Pacer()
  /** The number of running steps and children. */
  private inFlight = 0
  private unsentSignals = 0
  /** The value of `resumes` if the run was parked when it continued as new. No step starts until the next resume. */
  protected parkedAt = -1

  protected constructor(protected link: RunLink) {}

  abstract ask(agent: string, questions: Question[]): Promise<Answer>

  /** What the user has sent since the last call, with no question open. */
  abstract takeNotes(): string[]

  protected abstract report(report: ChildReport): void

  get settings(): Settings {
    return this.link.settings
  }

  /** How often a person has resumed the run. */
  get resumes(): number {
    return this.link.resumes
  }

  get historyIsLong(): boolean {
    const { continueAsNewSuggested, historyLength } = workflowInfo()
    return continueAsNewSuggested || historyLength > (this.settings.historyLimit ?? DEFAULT_HISTORY_LIMIT)
  }

  /**
   * Runs `work`, and may continue as new while it waits for a person. `work` must be able to restart from its state.
   */
  abstract continuingAsNew<Result>(
    continueAsNew: () => Promise<never>,
    work: () => Promise<Result>,
  ): Promise<Result>

  /** Activities that need the workspace. `summary` is what the Temporal UI shows. */
  onHost(summary: string, policy: StepPolicy = {}): Activities {
    return this.steps({ ...STEP, summary }, { ...policy, needsHost: true })
  }

  /** Activities that any worker can do. */
  anywhere(summary: string, policy: StepPolicy = {}): Activities {
    return this.steps({ ...STEP, summary }, policy)
  }

  /** One try of a step on any host. Undefined where it fails, or the host does not answer. */
  async tryOn<Name extends keyof Activities>(
    host: string,
    name: Name,
    input: Parameters<Activities[Name]>[0],
    routing = this.routeTo(host),
  ): Promise<ResultOf<Name> | undefined> {
    const { uid, settings } = this.link
    const options = { ...STEP, ...routing, summary: `ask the host ${host}` }
    try {
      return await scheduleActivity<ResultOf<Name>>(
        name,
        [input, { uid, settings } satisfies StepContext],
        options,
      )
    } catch (error) {
      if (isCancellation(error)) throw error
      return undefined
    }
  }

  /** Waits, for as long as it takes, until a person resumes the run. */
  async park(cause: Cause, part?: string): Promise<void> {
    const { resumes } = this.link
    const workflowId = part === undefined ? workflowInfo().workflowId : this.idOf(part)
    this.report({ kind: 'parked', workflowId, cause, resumes })
    await condition(() => this.link.resumes > resumes)
  }

  /** Runs a child workflow, which gets the run's link as `parent` in its input. `path` is unique in the run. */
  child<Result>(type: string, path: string, summary: string, input: object): Promise<Result> {
    return this.launch(input, () => this.runChild(type, path, summary, input))
  }

  /** Counts a signal until it is delivered, since it is lost if its sender closes first. */
  protected trackSignal(sending: Promise<void>): void {
    this.unsentSignals++
    void sending.finally(() => this.unsentSignals--)
  }

  /** Whether no step, child or signal is in flight, so that continue-as-new would lose nothing. */
  protected get isIdle(): boolean {
    return this.inFlight === 0 && this.unsentSignals === 0
  }

  /** Call before continue-as-new. Throws if the run was cancelled, since the next execution would not know. */
  protected flushSignals(): Promise<void> {
    return condition(() => this.unsentSignals === 0)
  }

  private async launch<Result>(input: unknown, start: () => Promise<Result>): Promise<Result> {
    this.inFlight++
    try {
      await this.pacer.admit([input, this.settings])
      return await start()
    } finally {
      this.inFlight--
    }
  }

  private async runChild<Result>(
    type: string,
    path: string,
    summary: string,
    input: object,
  ): Promise<Result> {
    const parent = this.link
    const workflowId = this.idOf(path)
    const child = await startChild(type, {
      workflowId,
      args: [{ ...input, parent }],
      staticSummary: summary,
      workflowTaskTimeout: workflowInfo().taskTimeoutMs,
    })
    this.children.add(workflowId)
    if (isLater(this.link, parent)) this.passControlTo(workflowId)
    try {
      return (await child.result()) as Result
    } catch (error) {
      this.report({ kind: 'gone', workflowId })
      throw error
    } finally {
      this.children.delete(workflowId)
    }
  }

  /** True once the run has another host. Only one whose folder can be made again from the store may move. */
  protected abstract leaveHost(gone: string): Promise<boolean>

  protected idOf(path: string): string {
    return `${this.link.rootId}/${path}`
  }

  /** Applies a pause or a resume, here and in every child. */
  protected applyControl(changes: Partial<RunControl>): void {
    this.link = { ...this.link, ...changes }
    for (const child of this.children) this.passControlTo(child)
  }

  private passControlTo(child: string): void {
    const { settings, resumes, pausedAt } = this.link
    this.trackSignal(childResume.send(child, { settings, resumes, pausedAt }))
  }

  /** Half of the host's time goes to the step, and half to the question that follows it. */
  private routeTo(host: string): ActivityOptions {
    const { hostTimeout = DEFAULT_HOST_TIMEOUT } = this.settings
    return {
      taskQueue: hostQueueOf(workflowInfo().taskQueue, host),
      scheduleToStartTimeout: hostTimeout * 500,
    }
  }

  /** After a step that its host did not take. Ends when the step is worth another try. */
  private async missHost(host: string, { giveUpOn, part }: StepPolicy): Promise<void> {
    const wants = { runId: this.link.rootId }
    // Every worker may have been down, and this one be back by now.
    if ((await this.tryOn(host, 'offerHost', wants)) || (await this.leaveHost(host))) return
    const { taskQueue, workflowId } = workflowInfo()
    const cause = hostGone(taskQueue, host)
    if (giveUpOn?.(cause.reason)) throw new StepFailed(cause.reason, cause.message)
    const waiting = new CancellationScope()
    const hasReturned = () =>
      this.tryOn(host, 'offerHost', wants, { taskQueue: hostQueueOf(taskQueue, host) })
    await waiting
      .run(() => Promise.race([this.park(cause, part), hasReturned()]))
      .finally(() => waiting.cancel())
    this.report({ kind: 'hostReturned', workflowId })
  }

  private steps(options: ActivityOptions, policy: Routing): Activities {
    return new Proxy({} as Activities, {
      get: (_, name: string) => (input: unknown) => this.step(name, input, options, policy),
    })
  }

  /** A step that fails permanently parks the run, and is tried again on `resume`. */
  private async step(
    name: string,
    input: unknown,
    options: ActivityOptions,
    { giveUpOn, part, needsHost }: Routing,
  ): Promise<unknown> {
    if (this.resumes === this.parkedAt) await condition(() => this.resumes > this.parkedAt)
    for (;;) {
      while (isPaused(this.link)) await condition(() => !isPaused(this.link))
      const { uid, settings, resumes, storeId } = this.link
      const host = needsHost ? this.link.host : undefined
      const routed = host === undefined ? options : { ...options, ...this.routeTo(host) }
      try {
        const context: StepContext = { uid, settings, storeId }
        return await this.launch(input, () => scheduleActivity(name, [input, context], routed))
      } catch (error) {
        if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error
        if (host !== undefined && wasNotTaken(error)) {
          // Counted as in flight, since continue-as-new would drop the wait for the host.
          await this.launch(host, () => this.missHost(host, { giveUpOn, part }))
          continue
        }
        const cause = causeOf(error)
        if (giveUpOn?.(cause.reason)) throw new StepFailed(cause.reason, cause.message)
        // A resume since the step began may already have fixed the cause.
        if (this.link.resumes === resumes) await this.park(cause, part)
      }
    }
  }
}
