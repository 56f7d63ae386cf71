/**
 * Finds the runs of other processes that have been sent something and have no worker. Each process has a queue of its
 * own, and Temporal cannot report a signal to a queue that nobody polls, so this asks about a few queues at a time.
 */
import type { Server } from '../../temporal/index.js'
import { describe } from '../../temporal/workflows.js'
import type { ClientContext } from '../context.js'
import { isListed } from '../runs/ceiling.js'
import { eachRun, hasWorker, OPEN_RUNS } from '../runs/view.js'

/** What keeps an idle process cheap, however many runs wait. */
const QUEUES_PER_SWEEP = 4
/** Temporal's list shows a run late, and its clock may differ from ours. */
const LIST_OVERLAP_MS = 15_000

interface WatchedQueue {
  runIds: Set<string>
  /** The runs that had a workflow task to do, in the order in which they are asked about again. */
  withTask: Set<string>
  /** How many tasks waited on it when it was last asked. */
  backlog?: number
}

export class Watcher {
  /** In the order in which they are next asked about. */
  private queues = new Map<string, WatchedQueue>()
  private listedAt?: number

  constructor(
    private readonly context: ClientContext,
    private readonly server: Server,
  ) {}

  /** Makes the next `discover` list every run again. */
  reset(): void {
    this.listedAt = undefined
  }

  /** Adds the open runs that have started since the last call. They are asked about first. */
  async discover(): Promise<void> {
    const { context, server, listedAt } = this
    const now = Date.now()
    const since = listedAt && `StartTime > '${new Date(listedAt - LIST_OVERLAP_MS).toISOString()}'`
    const where = [OPEN_RUNS, `TaskQueue != '${context.queue}'`, since ?? []].flat().join(' AND ')
    const added = new Map<string, WatchedQueue>()
    for await (const view of eachRun(server, where)) {
      if (!(await isListed(context, view))) continue
      const watched = this.queues.get(view.queue) ??
        added.get(view.queue) ?? { runIds: new Set<string>(), withTask: new Set<string>() }
      if (!since || !watched.runIds.has(view.runId)) watched.backlog = undefined
      watched.runIds.add(view.runId)
      if (!this.queues.has(view.queue)) added.set(view.queue, watched)
    }
    if (added.size > 0) this.queues = new Map([...added, ...this.queues])
    this.listedAt = now
  }

  /** Calls `onTask` for each run on the next few queues that has a workflow task to do. */
  async sweep(onTask: (runId: string) => Promise<void>): Promise<void> {
    const next = [...this.queues].slice(0, QUEUES_PER_SWEEP).map(async ([queue, watched]) => {
      this.queues.delete(queue)
      this.queues.set(queue, watched)
      if (await hasWorker(this.server, this.context.env, queue)) watched.backlog = undefined
      else await this.check(queue, watched, onTask)
      if (watched.runIds.size === 0) this.queues.delete(queue)
    })
    await Promise.all(next)
  }

  private async check(queue: string, watched: WatchedQueue, onTask: (runId: string) => Promise<void>) {
    const { runIds, withTask } = watched
    // One request tells whether another of a script's many runs has a task. A signal to one that had a task adds none.
    const backlog = runIds.size > 1 ? await this.backlogOf(queue) : undefined
    const isSame = backlog === 0 || (backlog !== undefined && backlog === watched.backlog)
    for (const runId of isSame ? [...withTask].slice(0, 1) : runIds) {
      const info = await describe(this.server, runId)
      withTask.delete(runId)
      if (info?.status.name !== 'RUNNING' || info.taskQueue !== queue) runIds.delete(runId)
      else if (info.raw.pendingWorkflowTask) {
        withTask.add(runId)
        await onTask(runId)
      }
    }
    watched.backlog = backlog
  }

  /** Of workflow tasks, which is the default. Undefined where the server is too old to say. */
  private async backlogOf(name: string): Promise<number | undefined> {
    const { client, namespace } = this.server
    const request = { namespace, taskQueue: { name }, reportStats: true }
    const { stats } = await client.workflowService.describeTaskQueue(request)
    return stats ? Number(stats.approximateBacklogCount) : undefined
  }
}
