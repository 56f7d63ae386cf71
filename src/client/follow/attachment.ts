import type { Toolbox } from '../../activities/step/context.js'
import type { Logger } from '../../adapters/log.js'
import { subscribe } from '../../adapters/ipc/event-socket.js'
import type { Env } from '../../adapters/secrets.js'
import { acquireProcessLock, suspendedMessage } from '../../adapters/ipc/process-lock.js'
import { messageOf, WaggleError } from '../../domain/errors.js'
import { HOST_GONE, isShared } from '../../domain/run/hosts.js'
import type { Settings } from '../../domain/run/settings.js'
import { isHeldHere } from '../runs/cluster.js'
import { follow, type Followed, type Follower } from './follow.js'
import { envToAdopt } from '../start/preflight.js'
import { sendSignal, type Line } from '../runs/signals.js'
import { watchForStalls } from './stalls.js'
import { hasWorker, type RunView } from '../runs/view.js'

/** How long a watcher waits for another worker to take over from one that has gone. */
const HANDOVER_MS = 5000

/** Goes along with one open run: follows it, and serves it unless another process does. */
export class RunAttachment {
  private readonly follower: Follower
  private hasGreeted = false

  constructor(
    private readonly parts: Line & { toolbox: Toolbox; logger: Logger; isClient: boolean },
    private readonly run: Followed,
    follower: Follower,
  ) {
    const onEvent: Follower['onEvent'] = (event) => {
      try {
        follower.onEvent?.(event)
      } catch (error) {
        parts.logger.warn({ runId: run.runId, error: messageOf(error) }, 'onEvent threw')
      }
    }
    this.follower = { ...follower, onEvent }
  }

  /** For a run that this process has just started. */
  begin(view: RunView, first?: () => Promise<unknown>): Promise<RunView> {
    return this.parts.isClient ? this.accompany(view, first) : this.serve(view, this.parts.env, first)
  }

  /** A shared queue is taken over only on the run's host, or where the server is this machine's own. */
  async mayServe(view: RunView): Promise<boolean> {
    const { server, env, isClient } = this.parts
    if (isShared(view.queue))
      return !isClient && (view.host === undefined ? server.embedded : isHeldHere(view, env))
    if (!isClient) return true
    throw new WaggleError(
      `Run ${view.runId} was not sent to a shared queue. Resume it on the machine that started it, without WAGGLE_TASK_QUEUE or taskQueue.`,
    )
  }

  /** `first` is done as soon as the worker is up. */
  private async serve(view: RunView, env: Env, first?: () => Promise<unknown>): Promise<RunView> {
    const { server, pulse, workers } = this.parts
    const { run, follower } = this
    const { queue } = view
    this.greet(view)
    const stopListening = pulse.listen(view.uid ?? '', (event) => follower.onEvent?.(event))
    const stopWatching = this.watchMachine(view)
    const last = await workers
      .serve({ server, queue, env, model: view.planModel ?? view.model }, async (hurry) => {
        await first?.()
        const end = await follow(run, view, follower)
        if (follower.pause?.aborted || !end.open) hurry()
        return end
      })
      .finally(stopListening)
      .finally(stopWatching)
    // Steps that were under way have finished since.
    return last.open ? run.read() : last
  }

  /** Wakes the run if it is parked or its settings change. Takes it over when no other process serves it. */
  async resume(view: RunView, changes: Settings): Promise<RunView> {
    const { server, env } = this.parts
    const { follower } = this
    // A project's rows were marked as partial when it was paused, and only the signal tells it so.
    const mustWake =
      view.interrupted !== undefined || Object.keys(changes).length > 0 || view.kind === 'project'
    const wake = mustWake ? () => this.wake(view, changes) : undefined
    if (!(await this.mayServe(view))) return this.accompany(view, wake)
    const isServed = () => hasWorker(server, env, view.queue)
    const served = await this.takeOver(view, changes, wake)
    if (served) return served

    this.greet(view)
    follower.onEvent?.({ type: 'notice', message: 'Another process serves this run. Following it.' })
    for (let first = wake; ; first = undefined) {
      const left = await this.overhear(view, async () => !(await isServed()), first)
      if (!left.open || follower.pause?.aborted || (await isServed())) return left
      const wasMarked = left.kind === 'project' && left.interrupted === undefined
      const last = await this.takeOver(left, changes, wasMarked ? () => this.wake(left, {}) : undefined)
      if (last) return last
    }
  }

  /** Serves the run, unless another process does. Of several that try at once, one does. */
  private async takeOver(view: RunView, changes: Settings, first?: () => Promise<unknown>) {
    const { server, env, workers, toolbox } = this.parts
    const release = await acquireProcessLock(env, `take over ${view.queue}`, {
      onSuspended(pid) {
        throw new WaggleError(suspendedMessage(pid, 'is taking this run over'))
      },
    })
    try {
      if (!workers.serves(view.queue) && (await hasWorker(server, env, view.queue))) return undefined
      return await this.serve(view, envToAdopt(view, changes, env, toolbox), async () => {
        release()
        await first?.()
      })
    } finally {
      release()
    }
  }

  /** Follows for as long as some other process serves the run. */
  async watch(view: RunView): Promise<RunView> {
    const { server, env } = this.parts
    let servedAt = -Infinity
    this.greet(view)
    return this.overhear(view, async ({ status }) => {
      if (!(await hasWorker(server, env, view.queue)))
        return status !== 'running' || Date.now() - servedAt > HANDOVER_MS
      servedAt = Date.now()
      return false
    })
  }

  private watchMachine({ queue }: RunView): () => void {
    return watchForStalls(this.parts, queue, (message) =>
      this.follower.onEvent?.({ type: 'notice', message }),
    )
  }

  /** Follows a run that a cluster serves, until it stops, or waits for a worker or for its host. */
  private accompany(view: RunView, first?: () => Promise<unknown>): Promise<RunView> {
    const { server, env } = this.parts
    let servedAt = Date.now()
    this.greet(view)
    const isLeft = async ({ status, interrupted }: RunView) => {
      if (interrupted?.reason === HOST_GONE) return !this.follower.stay
      if (status !== 'running' || (await hasWorker(server, env, view.queue))) servedAt = Date.now()
      return Date.now() - servedAt > HANDOVER_MS
    }
    return this.overhear(view, isLeft, first)
  }

  private greet({ runId, kind, workspace, url }: RunView): void {
    if (!this.hasGreeted) this.follower.onEvent?.({ type: 'started', runId, kind, workspace, url })
    this.hasGreeted = true
  }

  /** Follows with the events of other processes' workers. */
  private async overhear(
    view: RunView,
    isLeft: (view: RunView) => Promise<boolean>,
    first?: () => Promise<unknown>,
  ): Promise<RunView> {
    const { env, pulse } = this.parts
    let stop: (() => void) | undefined
    // A run that another Temporal client started has no uid until its first task.
    const attach = ({ runId, queue, uid }: RunView) => {
      if (uid === undefined) return
      stop ??= subscribe(env, { queue, uid }, (word) =>
        word.type === 'changed' ? pulse.changed(runId) : this.follower.onEvent?.(word),
      )
    }
    const stopWatching = this.watchMachine(view)
    try {
      attach(view)
      await first?.()
      return await follow(this.run, view, this.follower, (now) => {
        attach(now)
        return isLeft(now)
      })
    } finally {
      stop?.()
      stopWatching()
    }
  }

  /** A run may end by itself before the signal reaches it, which is no fault. */
  private async wake(view: RunView, changes: Settings): Promise<void> {
    try {
      await sendSignal(this.parts, view, 'resume', changes)
    } catch (error) {
      if ((await this.run.read()).open) throw error
    }
  }
}
