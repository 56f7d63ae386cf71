import {
  ActivityFailure,
  condition,
  isCancellation,
  patched,
  scheduleActivity,
  startChild,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow'
import type { Activities } from '../../activities/index.js'
import { withHosts } from '../../domain/network/hosts.js'
import type { HostDecision } from '../../domain/network/question.js'
import { isLater, isPaused, type RunControl, type RunLink, type StepContext } from '../../domain/run/input.js'
import type { Cause } from '../../domain/run/memo.js'
import type { Answer, Question } from '../../domain/run/questions.js'
import { DEFAULT_HISTORY_LIMIT, withChanges, type Settings } from '../../domain/run/settings.js'
import { planWake, type WakeRequest } from '../../domain/run/wake.js'
import { CommandThrottle } from './command-throttle.js'
import { hostTimedOut, Placement } from './placement.js'
import { childHosts, childResume, type ChildReport } from './signals.js'
import { causeOf, passesAfterMs, STEP_OPTIONS, StepFailed, type StepPolicy } from './step.js'

type Routing = StepPolicy & { needsHost?: boolean }

const countHosts = ({ settings, deniedHosts = [] }: RunLink): number =>
  (settings.grantedHosts?.length ?? 0) + deniedHosts.length

/** What every workflow of a run shares: running steps and children, parking, and asking a person. */
export abstract class Run {
  readonly placement = new Placement({
    link: () => this.link,
    updateLink: (changes) => (this.link = { ...this.link, ...changes }),
    anywhere: (summary) => this.anywhere(summary),
    park: (cause, part) => this.park(cause, part),
    report: (report) => this.report(report),
  })
  private readonly children = new Set<string>()
  private readonly throttle = new CommandThrottle()
  /** The number of running steps and children. */
  private inFlight = 0
  private unsentSignals = 0
  /** The value of `resumes` if the run was parked when it continued as new. No step starts until a resume or a wake. */
  protected parkedAt = -1
  /** The wakes that steps had before continue-as-new, by summary, so that their waits keep growing. */
  protected earlierWakes = new Map<string, number>()
  /** The tickets of the waits in `park` that are open. */
  private readonly waits = new Set<number>()
  private lastWait = 0

  protected constructor(protected link: RunLink) {}

  abstract ask(agent: string, questions: Question[]): Promise<Answer>

  /** What the user has sent since the last call, with no question open. */
  abstract takeNotes(): string[]

  abstract readonly hasNotes: boolean

  protected abstract report(report: ChildReport): void

  get settings(): Settings {
    return this.link.settings
  }

  get deniedHosts(): string[] {
    return this.link.deniedHosts ?? []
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
    return this.steps({ ...STEP_OPTIONS, summary }, { ...policy, needsHost: true })
  }

  /** Activities that any worker can do. */
  anywhere(summary: string, policy: StepPolicy = {}): Activities {
    return this.steps({ ...STEP_OPTIONS, summary }, policy)
  }

  get isPaused(): boolean {
    return isPaused(this.link)
  }

  /** Waits, for as long as it takes, until a person resumes the run. With `request`, a wake ends the wait too. */
  async park(cause: Cause, part?: string, request?: Pick<WakeRequest, 'step' | 'delayMs'>): Promise<void> {
    const { resumes } = this.link
    const { workflowId: own } = workflowInfo()
    const ticket = ++this.lastWait
    const wake = request && { ...request, workflowId: own, ticket }
    this.waits.add(ticket)
    this.report({
      kind: 'parked',
      workflowId: part === undefined ? own : this.idOf(part),
      cause,
      resumes,
      wake,
    })
    await condition(() => this.link.resumes > resumes || !this.waits.has(ticket))
    this.waits.delete(ticket)
  }

  /** Adds what a step found out about a model to the run's notices. A released workflow ignores these. */
  showModelNotices(messages: string[] = []): void {
    if (messages.length === 0 || !patched('model-notices')) return
    const { workflowId } = workflowInfo()
    for (const message of messages) this.report({ kind: 'notice', workflowId, message })
  }

  /** Ends one wait in `park`, and no other. */
  protected wake(ticket: number): void {
    this.waits.delete(ticket)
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
      await this.throttle.admit([input, this.settings])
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
    if (countHosts(this.link) !== countHosts(parent)) this.passHostsTo(workflowId)
    try {
      return (await child.result()) as Result
    } catch (error) {
      this.report({ kind: 'gone', workflowId })
      throw error
    } finally {
      this.children.delete(workflowId)
    }
  }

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

  /** Records an answer about hosts that holds for the rest of the run. */
  decideHosts(hosts: string[], decision: HostDecision): void {
    if (decision === 'always') this.addHosts({ granted: hosts })
    if (decision === 'deny') this.addHosts({ denied: hosts })
  }

  /** Applies here and in every child. Hosts are only added, so the order of signals does not matter. */
  protected addHosts({ granted, denied }: { granted?: string[]; denied?: string[] }): void {
    const settings = withChanges(this.settings, { grantedHosts: granted })
    this.link = { ...this.link, settings, deniedHosts: withHosts(this.link.deniedHosts, denied) }
    for (const child of this.children) this.passHostsTo(child)
  }

  private passHostsTo(child: string): void {
    this.trackSignal(
      childHosts.send(child, { granted: this.settings.grantedHosts, denied: this.deniedHosts }),
    )
  }

  private steps(options: ActivityOptions, policy: Routing): Activities {
    return new Proxy({} as Activities, {
      get: (_, name: string) => (input: unknown) => this.step(name, input, options, policy),
    })
  }

  /** A step that fails permanently parks the run, and is tried again on `resume`, or on a wake if its cause passes. */
  private async step(
    name: string,
    input: unknown,
    options: ActivityOptions,
    { giveUpOn, part, needsHost }: Routing,
  ): Promise<unknown> {
    if (this.resumes === this.parkedAt) await condition(() => this.resumes !== this.parkedAt)
    const step = options.summary ?? name
    let wakes = this.earlierWakes.get(step) ?? 0
    this.earlierWakes.delete(step)
    for (;;) {
      while (isPaused(this.link)) await condition(() => !isPaused(this.link))
      const { uid, settings, resumes, storeId, movedTo } = this.link
      const host = needsHost ? this.link.host : undefined
      const routed = host === undefined ? options : { ...options, ...this.placement.routeTo(host) }
      try {
        const context: StepContext = { uid, settings, storeId, movedTo, isWoken: wakes > 0 || undefined }
        return await this.launch(input, () => scheduleActivity(name, [input, context], routed))
      } catch (error) {
        if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error
        if (host !== undefined && hostTimedOut(error)) {
          // Counted as in flight, since continue-as-new would drop the wait for the host.
          await this.launch(host, () => this.placement.recover(host, { giveUpOn, part }))
          continue
        }
        const cause = causeOf(error)
        if (giveUpOn?.(cause.reason)) throw new StepFailed(cause.reason, cause.message)
        const afterMs = passesAfterMs(error)
        const { cause: shown, delayMs } =
          afterMs === undefined ? { cause } : planWake(cause, wakes, afterMs, this.settings)
        // A resume since the step began may already have fixed the cause.
        if (this.resumes === resumes) await this.park(shown, part, delayMs ? { step, delayMs } : undefined)
        wakes = this.resumes === resumes ? wakes + 1 : 0
      }
    }
  }
}
