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
  // Unbounded, since a crash is no failure. The activity counts real failures, and sets their delays.
  retry: { initialInterval: '100 milliseconds', maximumInterval: '1 second' },
  // So that cancelling needs no worker that runs activities.
  cancellationType: 'TRY_CANCEL',
}

interface StepPolicy {
  /** Failures that the workflow can do without a person: they throw `StepFailed`, and park nothing. */
  giveUpOn?: (reason: StopReason) => boolean
  /** The path of the part of the run that the step is for, which counts as parked when the step is. */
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

/** One workflow's hold on the run that it is part of: its steps, its children, and the way to a person. */
export abstract class Run {
  private readonly children = new Set<string>()
  private readonly pacer = new Pacer()
  /** Steps and children. */
  private underWay = 0
  private unsent = 0
  /** The count of resumes at which an earlier history parked. No step is taken until the next. */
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

  /** Runs `work`, which a new history can take up from its state wherever it waits for a person. */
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

  /** A signal that is still on its way when its sender closes is lost, so these are counted. */
  protected post(sending: Promise<void>): void {
    this.unsent++
    void sending.finally(() => this.unsent--)
  }

  /** Whether a new history would lose nothing that is under way. */
  protected get isAtRest(): boolean {
    return this.underWay === 0 && this.unsent === 0
  }

  /** Comes before continuing as new. It throws for a cancel, of which the new history would never hear. */
  protected settle(): Promise<void> {
    return condition(() => this.unsent === 0)
  }

  private async launch<Result>(input: unknown, start: () => Promise<Result>): Promise<Result> {
    this.underWay++
    try {
      await this.pacer.admit([input, this.settings])
      return await start()
    } finally {
      this.underWay--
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
  protected control(changes: Partial<RunControl>): void {
    this.link = { ...this.link, ...changes }
    for (const child of this.children) this.passControlTo(child)
  }

  private passControlTo(child: string): void {
    const { settings, resumes, pausedAt } = this.link
    this.post(childResume.send(child, { settings, resumes, pausedAt }))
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

  /** A step that fails for good parks the run, and is tried again on `resume`. */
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
          // It counts as under way, since a new history would not hear of the host's return.
          await this.launch(host, () => this.missHost(host, { giveUpOn, part }))
          continue
        }
        const cause = causeOf(error)
        if (giveUpOn?.(cause.reason)) throw new StepFailed(cause.reason, cause.message)
        // A resume since the step began may have mended its cause already.
        if (this.link.resumes === resumes) await this.park(cause, part)
      }
    }
  }
}
