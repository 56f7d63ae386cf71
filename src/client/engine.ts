/** Starts runs, follows them and talks to them. `Hive` and the command line are both thin layers over this. */
import { randomUUID } from 'node:crypto'
import { isGrpcServiceError, ServiceError } from '@temporalio/client'
import type { Toolbox } from '../activities/step/context.js'
import { stderrLogger, type Logger } from '../adapters/log.js'
import { readPlanFile } from '../adapters/workspace/plan-file.js'
import { markStopped } from '../adapters/project/mark-stopped.js'
import { redactor, type Env } from '../adapters/secrets.js'
import { openStore, type Store } from '../adapters/store/store.js'
import { parseInput, WaggleError } from '../domain/errors.js'
import { isApproval } from '../domain/run/questions.js'
import { OWN_QUEUE } from '../domain/run/hosts.js'
import { settingsOf, settingsSchema, type Settings } from '../domain/run/settings.js'
import { askUserSchema, decisionSchema, type AskUser, type Decision } from '../domain/run/signals.js'
import { oneLine, shellWord } from '../domain/text.js'
import { clusterOf, isHeldHere, requireDeliverable, storeMismatch, type Cluster } from './runs/cluster.js'
import type { HiveConfig } from '../worker/config.js'
import { RunAttachment } from './follow/attachment.js'
import type { Followed, Follower } from './follow/follow.js'
import { envToAdopt, requireChanges, runIdFor } from './start/preflight.js'
import { launchAgent, type AgentKind, type AgentLaunch, type Launch } from './start/launch.js'
import { RunEventBus } from './follow/event-bus.js'
import { unlessRefused } from './start/refusal.js'
import { readResult, readSteps, wholePlan, type RunResult, type StepRecord } from './runs/result.js'
import { connect, type Server } from '../temporal/index.js'
import { RefCounted } from './follow/ref-counted.js'
import { awaitVerdict, cancelRun, requestCancel, requireOpen, sendSignal, type Line } from './runs/signals.js'
import { startWorkflow, withoutSecretsIn } from './start/start-workflow.js'
import { isIdle } from './follow/idle.js'
import { makeToolbox } from '../worker/toolbox.js'
import { asPaused, findRun, hasWorker, listRuns, readRun, type RunView } from './runs/view.js'
import { WorkerPool } from './follow/worker-pool.js'

export interface StartOptions extends Follower {
  id?: string
  /** Called once the run is on the server, before any of its work is done here. */
  onStarted?: (run: { runId: string; uid: string }) => unknown
}

export class Engine {
  readonly env: Env
  readonly config: HiveConfig
  readonly store: Store
  readonly toolbox: Toolbox
  /** Set where this is only a client. */
  readonly cluster?: Cluster
  readonly queue: string
  private readonly logger: Logger
  private readonly connection: RefCounted<Server>
  private readonly pulse = new RunEventBus()
  private readonly workers: WorkerPool

  constructor({ env, config = {}, say }: { env: Env; config?: HiveConfig; say: (line: string) => void }) {
    this.env = env
    this.config = config
    this.cluster = clusterOf(config, env)
    this.queue = this.cluster?.queue ?? OWN_QUEUE + randomUUID().slice(0, 13)
    this.store = openStore(env)
    this.toolbox = makeToolbox(config)
    this.logger = config.logger ?? stderrLogger(env)
    this.connection = new RefCounted(
      () => connect(env, say, { revive: true }),
      (server) => server.close(),
    )
    const command = (config.notify ?? env.WAGGLE_NOTIFY)?.trim()
    const warn = (message: string) => (config.logger ? config.logger.warn({}, message) : say(message))
    const notify = command ? { command, warn } : undefined
    this.workers = new WorkerPool({
      env,
      logger: this.logger,
      toolbox: this.toolbox,
      observer: this.pulse,
      notify,
    })
  }

  /** Starts an agent, and follows it. `input.workspace` may be relative. */
  async start(kind: AgentKind, input: AgentLaunch, options: StartOptions = {}): Promise<RunResult> {
    const launch = await launchAgent(this, kind, input)
    // Only a cluster's hosts can check what this process would.
    return this.cluster
      ? unlessRefused(this, () => this.launch(launch, options))
      : this.launch(launch, options)
  }

  /** Starts a workflow whose input has been checked, and follows it. */
  launch(launch: Launch, options: StartOptions): Promise<RunResult> {
    const runId = runIdFor(options.id, this.config.agentName ?? launch.prefix)
    if (!this.cluster) this.workers.preload()
    return this.connected(async (server) => {
      const uid = await startWorkflow(server, this, { ...launch, runId })
      await options.onStarted?.({ runId, uid })
      const view = await readRun(server, runId)
      return this.leave(server, await this.escort(server, runId, options).begin(view), options)
    })
  }

  /** Signals the open run of this id and resumes it, or else starts the workflow with the signal. Throws a refusal. */
  signalWithStart(
    launch: Launch,
    { name, payload }: { name: string; payload: object },
    options: StartOptions & Settings,
  ): Promise<RunResult> {
    const runId = runIdFor(options.id, this.config.agentName ?? launch.prefix)
    const requestId = randomUUID()
    return this.connected(async (server) => {
      const signal = { name, payload: { ...payload, requestId } }
      const uid = await startWorkflow(server, this, { ...launch, runId }, signal)
      const view = await readRun(server, runId)
      const verdict = async () => {
        const message = await awaitVerdict(this.line(server), view, requestId)
        options.onEvent?.({ type: 'notice', message })
      }
      if (view.uid === uid)
        return this.resultOf(server, await this.escort(server, runId, options).begin(view, verdict))
      await verdict()
      return this.resume(runId, options, options)
    })
  }

  /** Wakes a run, with any changes to its settings, and follows it. One that has ended gives its result. */
  resume(runId: string, changes: Settings = {}, follower: Follower = {}): Promise<RunResult> {
    const settings = settingsOf(parseInput(settingsSchema, changes, 'settings'))
    return this.connected(async (server) => {
      const view = await readRun(server, runId)
      if (!view.open) return readResult(server, this.store, view)
      const checked = await requireChanges(view, settings, this)
      return this.leave(server, await this.escort(server, runId, follower).resume(view, checked), follower)
    })
  }

  /** Only watches, until the run ends or has no worker. `pause` ends the watching, and nothing else. */
  watch(runId: string, { onEvent, pause }: Pick<Follower, 'onEvent' | 'pause'>): Promise<RunResult> {
    return this.connected(async (server) => {
      const view = await readRun(server, runId)
      const escort = this.escort(server, runId, { onEvent, pause, stay: true })
      return this.resultOf(server, view.open ? await escort.watch(view) : view)
    })
  }

  /** Throws where `resume` would refuse, so that a caller can check before it signals. */
  requireResumable(runId: string, changes: Settings = {}): Promise<void> {
    return this.connected(async (server) => {
      const view = requireOpen(await readRun(server, runId))
      await requireChanges(view, changes, this)
      if (
        (await this.escort(server, runId, {}).mayServe(view)) &&
        !(await hasWorker(server, this.env, view.queue))
      )
        envToAdopt(view, changes, this.env, this.toolbox)
    })
  }

  async answer(runId: string, answer: AskUser): Promise<string> {
    return this.signal(runId, 'askUser', parseInput(askUserSchema, answer, 'answer'))
  }

  /** With no `planHash`, decides on the plan that waits now. An approval carries the user's edit of the plan's file. */
  async review(runId: string, { planHash, ...given }: Decision & { planHash?: string }): Promise<string> {
    const decision = parseInput(decisionSchema, given, 'decision')
    const view = requireOpen(await this.view(runId))
    const call = view.questions?.find(isApproval)
    if (call && view.planHash === undefined) {
      throw new WaggleError(
        `A tool call waits, not a plan. Use \`waggle answer ${shellWord(runId)} --question ${call.id} approve\`, or deny it with any other text.`,
      )
    }
    const hash = planHash ?? view.planHash ?? view.plan?.hash
    if (hash === undefined)
      throw new WaggleError(`Run ${runId} has no plan to review yet. Decide once one is shown.`)
    if (
      decision.decision === 'approve' &&
      view.kind === 'planAndExecute' &&
      view.workspace &&
      hash === view.planHash &&
      (await isHeldHere(view, this.env))
    ) {
      const onDisk = await readPlanFile(view.workspace)
      if (onDisk && onDisk.hash !== hash) decision.plan ??= onDisk.text
    }
    return this.signal(runId, 'reviewPlan', { ...decision, planHash: hash })
  }

  signal(runId: string, name: string, payload: object): Promise<string> {
    return this.connected(async (server) => {
      const view = await readRun(server, runId)
      await requireDeliverable(server, this.store, view.queue, payload)
      return sendSignal(this.line(server), view, name, withoutSecretsIn(payload, redactor(this.env)))
    })
  }

  cancel(runId: string): Promise<RunResult> {
    return this.connected(async (server) =>
      this.leave(server, await cancelRun(this.line(server), await readRun(server, runId))),
    )
  }

  find(runId: string): Promise<RunView | undefined> {
    return this.connected((server) => findRun(server, runId))
  }

  view(runId: string): Promise<RunView> {
    return this.connected(async (server) => this.withWorkerState(server, await readRun(server, runId)))
  }

  list(options: { openOnly?: boolean; limit?: number } = {}): Promise<RunView[]> {
    return this.connected(async (server) => {
      const served = new Map<string, Promise<boolean>>()
      const views = await listRuns(server, options)
      return Promise.all(views.map((view) => this.withWorkerState(server, view, served)))
    })
  }

  inspect(runId: string): Promise<RunResult> {
    return this.connected(async (server) => this.resultOf(server, await readRun(server, runId)))
  }

  async steps(runId: string): Promise<StepRecord[]> {
    return readSteps(this.store, await this.view(runId))
  }

  /** Holds one connection for all of `work`. */
  connected<Result>(work: (server: Server) => Promise<Result>): Promise<Result> {
    return this.connection.use((server) =>
      work(server).catch((error: unknown) => {
        const cause = error instanceof ServiceError ? error.cause : error
        if (!isGrpcServiceError(cause)) throw error
        throw new WaggleError(
          `Temporal at ${server.address} failed a request (${oneLine(cause.details, 200)}). Nothing is lost: check the server, then \`waggle resume\`.`,
        )
      }),
    )
  }

  private escort(server: Server, runId: string, follower: Follower): RunAttachment {
    const run: Followed = {
      runId,
      pulse: this.pulse,
      read: () => readRun(server, runId),
      standsStill: (view) => isIdle(server, view),
      plan: (view) => wholePlan(this.store, view),
      answer: (questionId, answer) => this.answer(runId, { questionId, answer }),
      review: (planHash, decision) => this.review(runId, { ...decision, planHash }),
      cancel: () => requestCancel(server, runId),
    }
    return new RunAttachment(
      {
        ...this.line(server),
        toolbox: this.toolbox,
        logger: this.logger,
        isClient: this.cluster !== undefined,
      },
      run,
      follower,
    )
  }

  private line(server: Server): Line {
    return { server, env: this.env, pulse: this.pulse, workers: this.workers }
  }

  /** `served` holds what is known of each queue, so that a list asks about it once. */
  private async withWorkerState(server: Server, view: RunView, served = new Map<string, Promise<boolean>>()) {
    if (!view.open || (view.status !== 'running' && !view.project)) return view
    if (!served.has(view.queue)) served.set(view.queue, hasWorker(server, this.env, view.queue))
    return (await served.get(view.queue)) ? view : asPaused(view)
  }

  /** A run that is paused or cancelled runs no step, so a project's files are told of the stop from here. */
  private async leave(server: Server, view: RunView, { pause, onEvent }: Follower = {}): Promise<RunResult> {
    const mismatch = await storeMismatch(view, this.store).catch(() => undefined)
    if (mismatch !== undefined) onEvent?.({ type: 'notice', message: mismatch })
    if (view.kind === 'project' && view.workspace !== undefined && (await isHeldHere(view, this.env))) {
      const isStopped = view.open
        ? pause?.aborted && !(await hasWorker(server, this.env, view.queue))
        : view.status === 'interrupted' && view.interrupted?.reason !== 'rejected'
      if (isStopped) await markStopped(view.workspace)
    }
    return this.resultOf(server, view)
  }

  private async resultOf(server: Server, view: RunView): Promise<RunResult> {
    return readResult(server, this.store, await this.withWorkerState(server, view))
  }
}
