/** Following: waits until a run ends, or can go no further without a person who is not here. */
import { HOST_GONE, isShared } from '../../domain/run/hosts.js'
import { notificationsBetween } from '../../domain/run/notifications.js'
import { describeWake } from '../../domain/run/describe.js'
import type { ClientContext } from '../context.js'
import type { StreamStart } from '../events/stream.js'
import { storeMismatch } from '../runs/cluster.js'
import { requestCancel, signalUnlessEnded } from '../runs/signals.js'
import { goesOnByItself, hasWorker, readRun, type RunView } from '../runs/view.js'
import type { RunAttachment } from '../workers/attachment.js'
import { serveAndWake } from '../workers/resume.js'
import { openFeed, type EventFeed } from './feed.js'
import type { Follower } from './follower.js'
import { isIdle } from './idle.js'
import { listenToWorkers } from './listen.js'
import { Prompter, promptsOf } from './prompts.js'
import { watchForStalls } from './stalls.js'

/** How long to wait for another worker to take over from one that has gone. */
const HANDOVER_MS = 5000

/** In these phases a workflow may yet refuse its input, until it calls a model. */
const CHECKING_PHASES = [undefined, 'reading', 'recovering', 'complete', 'failed']

export interface WaitSetup {
  eventsFrom: StreamStart
  /** Whether this process serves the run if no other does. */
  mayTakeOver: boolean
  /** Runs first, once events are being read, so that none of its effects is missed. */
  begin?: (feed: EventFeed) => Promise<unknown>
}

/** A parked run that will wake by itself does not wait for `resume`. */
const awaitedCommand = ({ status, wakeAt, next }: Partial<RunView>): string | undefined =>
  status === 'interrupted' && wakeAt !== undefined ? undefined : next

/** With `stay`, nothing else prints what the run waits for, so it becomes notices. */
function waitingNotices(before: Partial<RunView>, view: RunView): string[] {
  const opened = notificationsBetween(before, view).filter(({ event }) => event !== 'ended')
  const awaited = awaitedCommand(view)
  return [
    ...opened.map(({ event, message }) => (event === 'question' ? `Question: ${message}` : message)),
    ...(view.wakeAt !== undefined && view.wakeAt !== before.wakeAt ? [describeWake(view.wakeAt)] : []),
    ...(awaited !== undefined && awaited !== awaitedCommand(before) ? [`Waiting for: ${awaited}`] : []),
  ]
}

class RunWaiter {
  private readonly prompter: Prompter
  private seen: Partial<RunView> = {}
  private isCancelling = false
  private hasCalledModel = false
  private isUnderWay = false
  private servedAt: number
  private stopListening?: () => void

  constructor(
    private readonly context: ClientContext,
    private readonly attachment: RunAttachment,
    private readonly follower: Follower,
    private readonly feed: EventFeed,
    private mayTakeOver: boolean,
    start: RunView,
  ) {
    this.prompter = new Prompter(() => context.bus.changed(start.runId))
    // A shared queue's worker may be about to start. On a private queue, no worker means paused, so do not wait.
    this.servedAt = mayTakeOver || isShared(start.queue) ? Date.now() : -Infinity
    this.listen(start)
  }

  /** Gives the view where the wait is over. */
  async poll(): Promise<RunView | undefined> {
    const { context, attachment, follower, prompter } = this
    const { server, runId } = attachment
    if (follower.signal?.aborted && !this.isCancelling) {
      this.isCancelling = this.mayTakeOver = true
      await requestCancel(server, runId)
    }
    const { hasEnded: promptEnded } = prompter
    const view = await readRun(server, runId)
    this.listen(view)
    if (!view.open || [follower.pause, follower.until, attachment.signal].some((each) => each?.aborted))
      return view
    await this.report(view)

    const isPrompting = !this.isCancelling && prompter.update(promptsOf(context, view, follower), promptEnded)
    // Whoever replies wants the run to go on.
    this.mayTakeOver ||= isPrompting
    const waitsForPerson = view.status !== 'running' && !isPrompting && !this.isCancelling
    if (waitsForPerson && !follower.stay) {
      if (view.interrupted?.reason === HOST_GONE || (await isIdle(server, view))) return view
    }
    return (await this.isAbandoned(view, isPrompting)) ? view : undefined
  }

  stop(): void {
    this.stopListening?.()
    this.prompter.withdraw()
  }

  /** A run that another Temporal client started has no uid until its first task. */
  private listen({ runId, queue, uid }: RunView): void {
    if (uid === undefined) return
    this.stopListening ??= listenToWorkers(this.context, { runId, queue, uid }, ({ event }) => {
      this.hasCalledModel ||= event.type === 'model_start'
    })
  }

  private async report(view: RunView): Promise<void> {
    const { follower, feed, seen } = this
    this.seen = view
    // What led to a question or a park is shown before it.
    if (view.status !== 'running' && view.historyLength !== seen.historyLength) await feed.catchUp()
    if (follower.stay) for (const message of waitingNotices(seen, view)) feed.notice(message)

    if (this.isUnderWay || !follower.onUnderWay) return
    this.isUnderWay =
      this.hasCalledModel || view.status !== 'running' || !CHECKING_PHASES.includes(view.phase)
    if (!this.isUnderWay) return
    await feed.catchUp()
    await follower.onUnderWay(view.runId)
  }

  /** Whether no process serves the run, and this one will not. */
  private async isAbandoned(view: RunView, isPrompting: boolean): Promise<boolean> {
    const { context, attachment, mayTakeOver } = this
    const isServed =
      attachment.isServing ||
      (await hasWorker(attachment.server, context.env, view.queue)) ||
      ((mayTakeOver || attachment.servesInBackground) && (await serveAndWake(context, attachment, view)))
    const waitsHere = isPrompting || (mayTakeOver && this.follower.stay && view.status !== 'running')
    if (isServed || waitsHere) this.servedAt = Date.now()
    else if (this.follower.stay && view.status !== 'running') return true
    return Date.now() - this.servedAt > HANDOVER_MS
  }
}

/** Gives the run's last view. The caller holds the attachment. */
export async function waitForRun(
  context: ClientContext,
  attachment: RunAttachment,
  start: RunView,
  follower: Follower,
  { eventsFrom, mayTakeOver, begin }: WaitSetup,
): Promise<RunView> {
  const { server, runId } = attachment
  const feed = await openFeed(context, server, start, eventsFrom, follower.onEvent)
  const waiter = new RunWaiter(context, attachment, follower, feed, mayTakeOver, start)
  const stopWatching = watchForStalls(context.env, server, start.queue, (message) => feed.notice(message))
  const done = new AbortController()
  for (const signal of [follower.pause, follower.signal, follower.until, attachment.signal])
    signal?.addEventListener('abort', () => context.bus.changed(runId), { signal: done.signal })
  try {
    await begin?.(feed)
    const pace = attachment.isServing ? 'local' : 'remote'
    let view = await context.bus.pollUntil(runId, () => waiter.poll(), { pace })
    waiter.stop()
    if (view.open && (follower.pause?.aborted || attachment.signal.aborted)) {
      await attachment.pause()
      // A worker that stays up for this Hive's other runs would go on with this one too.
      if (follower.pause?.aborted && goesOnByItself(view) && context.workers.serves(view.queue))
        await signalUnlessEnded(context, server, view, 'pause')
      // Steps that were under way have finished since.
      view = await readRun(server, runId)
    }
    await feed.catchUp()
    const mismatch = await storeMismatch(view, context.store).catch(() => undefined)
    if (mismatch !== undefined) feed.notice(mismatch)
    attachment.lastSeen = view
    return view
  } finally {
    done.abort()
    stopWatching()
    waiter.stop()
    feed.stop()
  }
}
