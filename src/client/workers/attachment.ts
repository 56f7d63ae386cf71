/** Serving: keeps a worker up for one run, while a call holds it or, after `keep()`, until the run ends. */
import pLimit from 'p-limit'
import { waggleHome } from '../../adapters/fs/paths.js'
import { removeStaleTempFiles } from '../../adapters/fs/temp-files.js'
import { settleLandings } from '../../adapters/project/landing.js'
import { markStopped } from '../../adapters/project/mark-stopped.js'
import { latestClaim } from '../../adapters/store/claims.js'
import { messageOf } from '../../domain/errors.js'
import { isShared, SERVE_QUEUE } from '../../domain/run/hosts.js'
import type { Settings } from '../../domain/run/settings.js'
import { STOP_WAKING } from '../../domain/run/signals.js'
import type { Server } from '../../temporal/index.js'
import { explained, type ClientContext } from '../context.js'
import { isIdle } from '../follow/idle.js'
import { isHeldHere } from '../runs/cluster.js'
import { settleIsolated } from '../runs/isolated.js'
import { signalUnlessEnded } from '../runs/signals.js'
import { findRun, goesOnByItself, hasWorker, type RunView } from '../runs/view.js'
import type { Lease } from './ref-counted.js'
import { mayServe, takeOver, workerFor } from './take-over.js'
import { markUnattended, unmarkUnattended } from './unattended.js'
import type { WorkerLease } from './worker-pool.js'

const attachments = new WeakMap<ClientContext, Map<string, RunAttachment>>()

function attachmentsOf(context: ClientContext): Map<string, RunAttachment> {
  const byRun = attachments.get(context) ?? new Map<string, RunAttachment>()
  attachments.set(context, byRun)
  return byRun
}

export class RunAttachment {
  /** Whether the run is served after the calls that hold it have returned. */
  servesInBackground = false
  /** The latest view that a call has read. It saves a request when that call ends. */
  lastSeen?: RunView
  private holds = 0
  private worker?: WorkerLease
  /** The history's length when a kept run's worker was stopped, since the run only waited. */
  private idleAt?: number
  private readonly exclusively = pLimit(1)
  private readonly detaching = new AbortController()
  private detached?: Promise<void>

  private constructor(
    private readonly context: ClientContext,
    private readonly connection: Lease<Server>,
    readonly runId: string,
  ) {}

  /** Gives the run's attachment, which is held until `release`. It starts no worker. */
  static async hold(context: ClientContext, runId: string): Promise<RunAttachment> {
    const connection = await context.connect()
    const byRun = attachmentsOf(context)
    const known = byRun.get(runId)
    const attachment = known ?? new RunAttachment(context, connection, runId)
    byRun.set(runId, attachment)
    attachment.holds++
    if (known) await connection.release()
    return attachment
  }

  static async during<Result>(
    context: ClientContext,
    runId: string,
    work: (attachment: RunAttachment, server: Server) => Promise<Result>,
  ): Promise<Result> {
    return context.connected(async (server) => {
      const attachment = await RunAttachment.hold(context, runId)
      try {
        return await work(attachment, server)
      } finally {
        await attachment.release()
      }
    })
  }

  /** Whether this process serves the run in the background, though its worker may be stopped while the run waits. */
  static isKept(context: ClientContext, runId: string): boolean {
    return attachmentsOf(context).get(runId)?.servesInBackground ?? false
  }

  static isServed(context: ClientContext, runId: string): boolean {
    return attachmentsOf(context).get(runId)?.worker !== undefined
  }

  static hasAny(context: ClientContext): boolean {
    return attachmentsOf(context).size > 0
  }

  static async pauseAll(context: ClientContext): Promise<void> {
    await Promise.all([...attachmentsOf(context).values()].map((attachment) => attachment.pause()))
  }

  get server(): Server {
    return this.connection.resource
  }

  /** Aborted when this process lets go of the run. */
  get signal(): AbortSignal {
    return this.detaching.signal
  }

  private get isInService(): boolean {
    return this.context.service !== undefined
  }

  /** Throws if the worker has broken down. */
  get isServing(): boolean {
    this.worker?.throwIfFailed()
    return this.worker !== undefined
  }

  /** Resolves once a worker of this process polls for the run. False where that is another process's job. */
  serve(view: RunView, { changes = {}, isNew = false }: { changes?: Settings; isNew?: boolean } = {}) {
    return this.exclusively(async (): Promise<boolean> => {
      const { context, server } = this
      if (this.worker || this.signal.aborted || !(await mayServe(context, server, view)))
        return this.worker !== undefined
      this.worker = await (isNew
        ? workerFor(context, server, view)
        : takeOver(context, server, view, changes))
      // Stopping `serve` is no pause, so it marks its runs. Stopping any other process is one.
      if (this.worker && this.isInService) await markUnattended(context.env, view)
      else if (this.worker && !isNew) await unmarkUnattended(context.env, this.runId)
      return this.worker !== undefined
    })
  }

  /** Goes on serving in the background, until the run ends, is paused, or is taken over while it waits. */
  keep(): void {
    if (this.servesInBackground || !this.worker) return
    this.servesInBackground = true
    const { context, runId } = this
    void context.bus
      .pollUntil(runId, () => this.pollInBackground(), { pace: 'background', signal: this.signal })
      .catch((error: unknown) => {
        if (this.signal.aborted) return
        context.warn(`Run ${runId} is no longer served here: ${messageOf(explained(error, this.server))}`)
        return this.detach(true).catch(() => undefined)
      })
  }

  async release(): Promise<void> {
    this.context.recentRuns.set(this.runId, true)
    const { lastSeen } = this
    this.lastSeen = undefined
    if (this.holds === 1 && this.worker && !this.servesInBackground && !this.detached)
      // The call has its result, which a failure here must not replace.
      await this.stopWaking(lastSeen).catch(() => undefined)
    if (--this.holds > 0 && !this.detached) return
    if (this.detached ?? (lastSeen?.open === false || !this.servesInBackground)) await this.end(lastSeen)
    else if (lastSeen) await this.stopIfIdle(lastSeen)
  }

  /** Stops this process's work on the run, which stays open. */
  async pause(): Promise<void> {
    const wasServing = this.worker !== undefined
    await this.context.connected(async (server) => {
      await this.detach(true)
      const view = wasServing ? await findRun(server, this.runId) : undefined
      if (!view) return
      // The next `serve` polls its queue again, and would go on with the run.
      if (!this.isInService && view.queue.startsWith(SERVE_QUEUE) && goesOnByItself(view))
        await signalUnlessEnded(this.context, server, view, 'pause')
      await markProjectStopped(this.context, server, view)
    })
  }

  /** Stops the worker while the run waits, and starts it when the run changes. Gives true once serving has ended. */
  private async pollInBackground(): Promise<true | undefined> {
    const view = await findRun(this.server, this.runId)
    if (!view?.open) {
      // A call that holds the attachment ends it, once it has seen the end too.
      this.servesInBackground = false
      if (this.holds === 0) await this.end(view)
      return true
    }
    if (this.isServing) await this.stopIfIdle(view)
    else if (view.historyLength !== this.idleAt && !(await this.serve(view))) {
      this.servesInBackground = false
      if (this.holds === 0) await this.detach(false)
      return true
    }
    // `serve` hears of a signal without a poll for each run that waits.
    if (!this.isInService || this.worker || this.holds > 0 || view.wakeAt !== undefined) return undefined
    await this.detach(false)
    return true
  }

  /** With no worker up, a script exits by itself while its run waits for a person. */
  private stopIfIdle(view: RunView): Promise<void> {
    return this.exclusively(async () => {
      if (!this.worker || this.holds > 0 || view.status === 'running') return
      if (!(await isIdle(this.server, view)) || this.holds > 0) return
      this.idleAt = view.historyLength
      if (this.isInService && view.wakeAt === undefined) await unmarkUnattended(this.context.env, this.runId)
      await this.stopWorker(false)
    })
  }

  /** A Hive's runs share its queue, so the worker of its next run would wake this one, with nobody following it. */
  private async stopWaking(lastSeen?: RunView): Promise<void> {
    const view = lastSeen ?? (await findRun(this.server, this.runId))
    if (view?.wakeAt !== undefined && !isShared(view.queue))
      await signalUnlessEnded(this.context, this.server, view, STOP_WAKING)
  }

  private async end(view?: RunView): Promise<void> {
    if (view?.open !== false) return this.detach(false)
    this.context.toolbox.outputSchemas.delete(view.uid ?? '')
    await this.detach(true)
    // A run that is cancelled after a crash has no next worker to do this.
    await removeStaleTempFiles(waggleHome(this.context.env))
    await markProjectStopped(this.context, this.server, view)
    await settleIsolated(this.context, view)
    await unmarkUnattended(this.context.env, this.runId)
  }

  private detach(interrupt: boolean): Promise<void> {
    if (!this.detached) attachmentsOf(this.context).delete(this.runId)
    this.detaching.abort()
    return (this.detached ??= this.exclusively(() => this.stopWorker(interrupt)).finally(
      this.connection.release,
    ))
  }

  private async stopWorker(interrupt: boolean): Promise<void> {
    const { worker } = this
    this.worker = undefined
    await worker?.release({ interrupt })
  }
}

/** A project that is paused or cancelled runs no step, so the client settles its landings and marks its rows. */
async function markProjectStopped(
  { env, store }: ClientContext,
  server: Server,
  view: RunView,
): Promise<void> {
  if (view.kind !== 'project' || view.workspace === undefined || !(await isHeldHere(view, env))) return
  const isStopped = view.open
    ? !(await hasWorker(server, env, view.queue))
    : view.status === 'interrupted' && view.interrupted?.reason !== 'rejected'
  if (!view.open) await settleLandings(view.workspace, { env, store }, 'leave')
  // The rows may be a later run's by now.
  if (isStopped && (await latestClaim(store, view.workspace)).claim?.uid === view.uid)
    await markStopped(view.workspace)
}
