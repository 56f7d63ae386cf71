import type { JsonObject } from '../domain/agent/output.js'
import { WaggleError } from '../domain/errors.js'
import type { Audit, AuditedClaim } from '../domain/research/claims/audit.js'
import type { Answer } from '../domain/run/questions.js'
import type { Settings } from '../domain/run/settings.js'
import { unknownConfigKeys, type HiveConfig } from '../worker/config.js'
import {
  OPTION_KEYS,
  type ContinueOptions,
  type PlanAndExecuteOptions,
  type PlanProjectOptions,
  type ProjectOptions,
  type RecoverProjectOptions,
  type ResearchOptions,
  type ResumeOptions,
  type RunOptions,
  type RunProjectOptions,
} from './call-options.js'
import { CONFIG } from './config-of.js'
import { ClientContext } from './context.js'
import type { Conversation, ConversationOptions } from './conversation/index.js'
import { SEND_KEYS, type SendOptions } from './conversation/options.js'
import { FOLLOWER_KEYS, type Follower } from './follow/follower.js'
import { requireKnownKeys, unknownKeys } from './options.js'
import type { AuditOptions } from './research/audit.js'
import type { RunDiff } from './rewind/history.js'
import {
  REWIND_KEYS,
  type RewindOptions,
  type RewindResult,
  type UndoRewindOptions,
} from './rewind/options.js'
import { RunHandle } from './run-handle.js'
import { findRuns, type ListOptions, type RunList } from './runs/list.js'
import { sendDecision, type PlanDecision } from './runs/replies.js'
import type { RunResult } from './runs/result.js'
import { RunAttachment } from './workers/attachment.js'
import type { Service } from './service/index.js'
import { prepareByConversationId } from './start/conversation-id.js'
import { startOnce } from './start/index.js'
import { prepare, type StartInput } from './start/input.js'
import { followWorkspace } from './workers/move.js'
import type { ResearchJob } from './start/jobs.js'
import { withParsedOutput } from './start/output.js'
import { resumeAndWait, startAndWait } from './start/start-run.js'

const METHOD_KEYS = { ...OPTION_KEYS, rewind: REWIND_KEYS }
type Method = keyof typeof METHOD_KEYS

/** The way in to Waggle. Its runs are Temporal workflows, which a worker in this process serves while they have work. */
export class Hive {
  readonly #context: ClientContext

  constructor(config?: HiveConfig)
  /** @internal */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- the second argument is left out of the declarations
  constructor(config: HiveConfig, print: (line: string) => void)
  constructor(config: HiveConfig = {}, print?: (line: string) => void) {
    this.#context = new ClientContext(config, print)
    Object.defineProperty(this, CONFIG, { value: config })
    for (const key of unknownConfigKeys(config))
      this.#context.warn(`Warning: a Hive has no option "${key}", and ignores it.`)
  }

  /** @internal Whether it only sends runs to the workers of a shared queue. */
  get isClusterClient(): boolean {
    return this.#context.cluster !== undefined
  }

  /** Resolves once Temporal has the run. With the id of a run that exists, gives that run and starts nothing. */
  async start<Output = JsonObject>(input: StartInput<Output>): Promise<RunHandle<Output>> {
    const id = await startOnce(this.#context, input)
    return new RunHandle(this.#context, id, 'output' in input ? input.output : undefined)
  }

  /** A handle on a run that any process has started. It makes no request. */
  get(id: string): RunHandle {
    if (typeof id !== 'string') throw new WaggleError("A run's id is a text. Give the id of a run.")
    return new RunHandle(this.#context, id)
  }

  list(options: ListOptions = {}): Promise<RunList> {
    return findRuns(this.#context, options)
  }

  /** Pauses the runs that this process serves, and ends its waits and event streams. The Hive can be used again. */
  async close(): Promise<void> {
    this.#context.close()
    await RunAttachment.pauseAll(this.#context)
  }

  /** @internal Makes this Hive's worker stay. Call it before any run starts. */
  async startService(url?: string): Promise<Service> {
    return (await import('./service/index.js')).startService(this.#context, url)
  }

  /** @internal What a Hive with roots was given. The first call reads the user's config, once for all. */
  async given(): Promise<{ roots: string[]; settings: Settings }> {
    const { ceiling } = this.#context
    return { roots: ceiling?.roots ?? [], settings: (await ceiling?.settings()) ?? {} }
  }

  /** One run, in plan, execute or default mode. Resolves when it ends, or waits for a person who is not here. */
  async run<Output = JsonObject>(task: string, options: RunOptions<Output> = {}): Promise<RunResult<Output>> {
    const { conversationId } = options
    const job = { ...this.#known('run', options), task }
    const result = await this.#toStop('run', options, () =>
      conversationId === undefined
        ? prepare(this.#context, { ...job, kind: 'agentRun' })
        : prepareByConversationId(this.#context, conversationId, job),
    )
    return withParsedOutput(result, options.output)
  }

  /** Plans read-only, waits for a decision on the plan, and executes exactly what was approved. */
  async planAndExecute<Output = JsonObject>(
    task: string,
    options: PlanAndExecuteOptions<Output> = {},
  ): Promise<RunResult<Output>> {
    const result = await this.#startAndWait('planAndExecute', options, { kind: 'planAndExecute', task })
    return withParsedOutput(result, options.output)
  }

  /** Does what a handle's `send` does, and waits until the run that takes the text stops. */
  async continueRun(runId: string, text: string, options: SendOptions & Follower = {}): Promise<RunResult> {
    requireKnownKeys('continueRun', options, [...SEND_KEYS, ...FOLLOWER_KEYS])
    const { sendText } = await import('./conversation/send.js')
    return sendText(this.#context, runId, text, options, (run) => this.#goOn(run, options))
  }

  /** @internal */
  async openConversation(options: ConversationOptions): Promise<Conversation> {
    return (await import('./conversation/index.js')).Conversation.open(this.#context, options)
  }

  /** Plans a goal as a DAG of sessions in `.ctx/`, or revises the plan there, and waits for a decision on it. With `from`, the goal may be undefined. */
  planProject(goal: string | undefined, options: PlanProjectOptions = {}): Promise<RunResult> {
    return this.#startAndWait('planProject', options, {
      kind: 'project',
      action: 'plan',
      goal: goal === '' && options.from ? undefined : goal,
    })
  }

  /** Runs every session that can be run or, with `next`, only one. A run that leaves one blocked has failed. */
  runProject(options: RunProjectOptions = {}): Promise<RunResult> {
    return this.#startAndWait('runProject', options, {
      kind: 'project',
      action: options.next ? 'next' : 'run',
    })
  }

  /** Diagnoses a blocked session and, once you approve, retries, amends, splits or skips it. */
  recoverProject(options: RecoverProjectOptions = {}): Promise<RunResult> {
    return this.#startAndWait('recoverProject', options, { kind: 'project', action: 'recover' })
  }

  /** Gives the plan up, and keeps its files. Throws while a run is live in the workspace. */
  async abandonProject(options: Pick<ProjectOptions, 'workspace'> = {}): Promise<void> {
    this.#warnOfUnknown('abandonProject', options)
    await (await import('./project/index.js')).abandonProject(this.#context, options.workspace)
  }

  /** Marks a finished phase as archived. Throws while a run is live in the workspace. */
  async archivePhase(phase: string | number, options: Pick<ProjectOptions, 'workspace'> = {}): Promise<void> {
    this.#warnOfUnknown('archivePhase', options)
    await (
      await import('./project/index.js')
    ).archiveProjectPhase(this.#context, String(phase), options.workspace)
  }

  /** Researches in rounds until the coverage target is met, and writes a report. With no model it is extractive. */
  async research(
    subject: string | Pick<ResearchJob, 'question' | 'brief'>,
    options: ResearchOptions = {},
  ): Promise<RunResult> {
    const { question, brief } =
      typeof subject === 'string' ? { question: subject, brief: undefined } : { ...subject }
    if ((question ?? brief) === undefined) throw (await import('./research/index.js')).nothingToResearch()
    return this.#startAndWait('research', options, { kind: 'research', question, brief })
  }

  /** Adds to the research in a folder. With no `context`, carries on with what was left undone there. */
  continueResearch(dir: string, context?: string, options: ContinueOptions = {}): Promise<RunResult> {
    return this.#toStop('continueResearch', options, async () => {
      const { prepareContinuation } = await import('./research/continuation.js')
      return prepareContinuation(this.#context, dir, context, this.#known('continueResearch', options))
    })
  }

  /** Checks claims against their quotes as research does. `claims` is a list, or the path of a JSON file with one. */
  async audit(claims: string | AuditedClaim[], options: AuditOptions = {}): Promise<Audit> {
    return (await import('./research/audit.js')).audit(this.#context, claims, options)
  }

  /** Goes on with a run that is paused, parked or answered, and waits until it stops again. */
  resume(runId: string, options: ResumeOptions = {}): Promise<RunResult> {
    return this.#toStop('resume', options, async () => {
      if (options.workspace) await followWorkspace(this.#context, runId, options.workspace.root)
      return { resumes: runId }
    })
  }

  /** Sends `askUser`, and throws if the run refuses it. `resume` then goes on. */
  async answer(runId: string, answer: Answer, options: { questionId?: string } = {}): Promise<void> {
    this.#warnOfUnknown('answer', options)
    await this.get(runId).answer(answer, { questionId: options.questionId, resume: false })
  }

  /** Sends `reviewPlan`, and throws if the run refuses it. `resume` then goes on. */
  async review(runId: string, decision: PlanDecision): Promise<void> {
    await sendDecision(this.#context, runId, decision)
  }

  async cancel(runId: string): Promise<RunResult> {
    return this.get(runId).cancel()
  }

  /** What the run itself changed in its folder. */
  async diff(runId: string): Promise<RunDiff> {
    return this.get(runId).diff()
  }

  /** Takes back the run's changes after a step, and keeps yours. With an `instruction`, forks the run there. */
  async rewind(runId: string, options: RewindOptions): Promise<RewindResult> {
    this.#warnOfUnknown('rewind', options)
    return this.get(runId).rewind(this.#known('rewind', options))
  }

  /** Undoes the run's last rewind that still stands. */
  async undoRewind(runId: string, options: UndoRewindOptions = {}): Promise<RewindResult> {
    this.#warnOfUnknown('undoRewind', options)
    return this.get(runId).undoRewind({ onClash: options.onClash })
  }

  /** Where a run stands now. Changes nothing. */
  async inspect(runId: string): Promise<RunResult> {
    return this.get(runId).status()
  }

  #startAndWait(method: Method, options: ResumeOptions, fixed: StartInput): Promise<RunResult> {
    return this.#toStop(method, options, () =>
      prepare(this.#context, { ...this.#known(method, options), ...fixed }),
    )
  }

  /** Starts or resumes the run that `prepared` gives, and waits until it stops. */
  async #toStop(method: Method, options: ResumeOptions, prepared: () => ReturnType<typeof prepare>) {
    const warnings = this.#warnOfUnknown(method, options)
    const result = await this.#goOn(await prepared(), options)
    return { ...result, notices: [...warnings, ...result.notices] }
  }

  #goOn(run: Awaited<ReturnType<typeof prepare>>, options: ResumeOptions): Promise<RunResult> {
    return 'resumes' in run
      ? resumeAndWait(this.#context, run.resumes, options)
      : startAndWait(this.#context, run, options)
  }

  /** These methods ignored unknown options in 0.1.0, so an unknown option only warns. */
  #warnOfUnknown(method: Method, options: object): string[] {
    const warnings = unknownKeys({ ...options }, METHOD_KEYS[method]).map(
      (key) => `${method} has no option "${key}", and ignores it.`,
    )
    for (const warning of warnings) this.#context.warn(`Warning: ${warning}`)
    return warnings
  }

  #known<Options extends object>(method: Method, options: Options): Options {
    const known = Object.entries({ ...options }).filter(([key]) => METHOD_KEYS[method].includes(key))
    return Object.fromEntries(known) as Options
  }
}
