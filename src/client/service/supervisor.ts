/** Decides which runs the worker of `serve` works on, and which it leaves alone. */
import { setTimeout as sleep } from 'node:timers/promises'
import { registeredPids } from '../../adapters/ipc/presence.js'
import { keyedLimit } from '../../adapters/keyed-limit.js'
import { messageOf, WaggleError } from '../../domain/errors.js'
import { isShared } from '../../domain/run/hosts.js'
import { asksForWorker, isCarriedOn, type MemoChange } from '../../domain/run/unattended.js'
import type { Server } from '../../temporal/index.js'
import { originEntry } from '../../temporal/origins.js'
import type { ScheduledStep } from '../../worker/create.js'
import type { ClientContext } from '../context.js'
import { isUnderRoots } from '../runs/ceiling.js'
import { findRun, goesOnByItself, type RunView } from '../runs/view.js'
import { RunAttachment } from '../workers/attachment.js'
import { serveAndWake } from '../workers/resume.js'
import { markUnattended, unattendedRuns, unmarkUnattended } from '../workers/unattended.js'
import { unhandledRequests } from './requests.js'

/** A command that sends a reply may be about to serve the run itself, with settings that this process does not have. */
const SENDER_GRACE_MS = 2000

/** A script starts a run first, and then its worker. */
const WORKER_START_MS = 15_000

const NO_WORKER = 'The run is paused, since the process that served it has stopped. Nothing is lost.'
const QUEUE_TAKEN =
  'The run is paused. A process that cannot serve it is at work on another run of the same script. Resume it once that one waits or has ended.'

const rootIdOf = (workflowId: string): string => workflowId.split('/', 1)[0] ?? workflowId

export class Supervisor {
  private readonly perRun = keyedLimit()
  private readonly startedAt = Date.now()
  /** The runs that this process cannot serve, so that it says so once. */
  private readonly refused = new Set<string>()
  private takingUp = 0

  constructor(
    private readonly context: ClientContext,
    private readonly server: Server,
    /** What the queues of this home's `serve` processes start with. */
    private readonly queuePrefix: string,
    private readonly stopped: AbortSignal,
  ) {}

  /** Whether no run has work here, or is being taken up. */
  get isIdle(): boolean {
    return this.takingUp === 0 && !RunAttachment.hasAny(this.context)
  }

  /** A worker here has changed a run's memo. */
  readonly onChange = (runId: string, change: MemoChange): void => {
    // A worker that is stopping may still take a reply, which the next process must act on.
    if (this.stopped.aborted && isCarriedOn(change))
      void markUnattended(this.context.env, { runId, uid: change.after.uid })
    if (RunAttachment.isKept(this.context, runId)) return
    if (change.queue === this.context.queue || isCarriedOn(change)) void this.takeUp(runId, () => 'serve')
  }

  /** A run with no worker has a workflow task to do. */
  readonly onTask = async (runId: string): Promise<void> => {
    const requests = await unhandledRequests(this.server, runId)
    if (requests.every(({ at }) => Date.now() - at < SENDER_GRACE_MS)) return
    const names = requests.map(({ name }) => name)
    await this.takeUp(runId, async (view) => {
      const isOurs = view.queue.startsWith(this.queuePrefix)
      if (!asksForWorker(view, names, isOurs) || !(isOurs || (await this.hasData(view)))) return false
      return names.includes('pause') ? 'serve' : 'serveAndWake'
    })
  }

  /** With `only`, that run alone, once the sender of a reply has had its turn. */
  async carryOnMarked(only?: string): Promise<void> {
    const { context, server, startedAt } = this
    for (const { runId, uid, at } of await unattendedRuns(context.env)) {
      if (runId !== (only ?? runId) || this.refused.has(runId) || RunAttachment.isKept(context, runId))
        continue
      const sendersTurnMs = at > startedAt ? at + SENDER_GRACE_MS - Date.now() : 0
      if (sendersTurnMs > 0 && only === undefined) continue
      if (sendersTurnMs > 0) await sleep(Math.min(sendersTurnMs, SENDER_GRACE_MS))
      await this.takeUp(runId, async (view) => {
        // The mark is that of an earlier run with this id.
        if ((uid ?? view.uid) !== view.uid) return unmarkUnattended(context.env, runId).then(() => false)
        const isPausing =
          view.open && (await unhandledRequests(server, runId)).some(({ name }) => name === 'pause')
        // A run that has ended or only waits is taken up too, since that removes its mark.
        return goesOnByItself(view) && !isPausing ? 'serveAndWake' : 'serve'
      })
    }
  }

  /** Lets every run be tried again, since what it lacked may have been mended. */
  forgetRefusals(): void {
    this.refused.clear()
  }

  /** A worker takes every step on its queue, also those of other runs, and those that were scheduled before a pause. */
  readonly refuseStep = async ({ workflowId, queue, attempt, scheduledAt }: ScheduledStep) => {
    const { context, server, startedAt } = this
    const runId = rootIdOf(workflowId)
    const isOwn = queue === context.queue
    if (isShared(queue) || (isOwn && attempt === 1 && scheduledAt > startedAt)) return undefined
    if (!isOwn && !(await this.isServing(runId)))
      return (await this.mayGetWorker(runId, queue, scheduledAt))
        ? { message: 'The step is left to the process that serves its run.', nonRetryable: false }
        : { message: this.refused.has(runId) ? QUEUE_TAKEN : NO_WORKER, nonRetryable: true }
    const { interrupted } = (await findRun(server, runId).catch(() => undefined)) ?? {}
    return interrupted?.reason === 'paused' ? { message: interrupted.message, nonRetryable: true } : undefined
  }

  /** Waits for a run that is being taken up. */
  private isServing(runId: string): Promise<boolean> {
    return this.perRun(runId, () => Promise.resolve(RunAttachment.isServed(this.context, runId)))
  }

  /** Whether its own script is there or is starting, or this process is about to take it up. */
  private async mayGetWorker(runId: string, queue: string, scheduledAt: number): Promise<boolean> {
    const { env } = this.context
    return (
      Date.now() - scheduledAt < WORKER_START_MS ||
      (await registeredPids(env, queue)).some((pid) => pid !== process.pid) ||
      (!this.refused.has(runId) && (await unattendedRuns(env)).some((mark) => mark.runId === runId))
    )
  }

  /** Another machine's run may name a folder that this one has too. */
  private async hasData({ uid }: RunView): Promise<boolean> {
    return uid !== undefined && (await originEntry(this.context.store, uid).read()) !== undefined
  }

  /** Serves the run until it ends or only waits, if `decide` says so. Waking tells a project that it goes on. */
  private takeUp(
    runId: string,
    decide: (view: RunView) => Promise<'serve' | 'serveAndWake' | false> | 'serve' | false,
  ): Promise<void> {
    const { context, server, stopped } = this
    this.takingUp++
    const takenUp = this.perRun(runId, async () => {
      if (stopped.aborted || RunAttachment.isKept(context, runId)) return
      const view = await findRun(server, runId)
      // It may be a run of another Temporal server.
      if (!view || !(await isUnderRoots(context, view))) return void this.refused.add(runId)
      const how = await decide(view)
      if (!how) return
      await RunAttachment.during(context, runId, async (attachment) => {
        if (!view.open) return void (attachment.lastSeen = view)
        await (how === 'serveAndWake' ? serveAndWake(context, attachment, view) : attachment.serve(view))
        attachment.keep()
      })
    }).catch((error: unknown) => {
      if (stopped.aborted || this.refused.has(runId)) return
      if (error instanceof WaggleError && error.code !== 'unavailable') this.refused.add(runId)
      context.warn(`Run ${runId} is not served here. ${messageOf(error)}`)
    })
    return takenUp.finally(() => this.takingUp--)
  }
}
