/** A run's events: the past from its histories and the store, then each as it happens, until the run ends. */
import { setMaxListeners } from 'node:events'
import type { EventBody, RunEvent } from '../../domain/run/events.js'
import type { Server } from '../../temporal/index.js'
import { decodePayload } from '../../temporal/payloads.js'
import { describe } from '../../temporal/workflows.js'
import type { ClientContext } from '../context.js'
import { listenToWorkers } from '../follow/listen.js'
import { noSuchRun, type RunView } from '../runs/view.js'
import { EventCompleter, unlessUnreadable } from './complete.js'
import { decodeCursor, encodeCursor, tagOf, type Position, type Positions } from './cursor.js'
import type { DerivedEvent } from './derive.js'
import { LiveEvents } from './live.js'
import { HistoryMerger, type Source } from './merge.js'
import type { HistoryEntry } from './reader.js'
import { Recap } from './recap.js'

/** `now` gives a recap of what is open in place of the past. */
export type StreamStart = 'start' | 'now' | { after: string }

type Description = NonNullable<Awaited<ReturnType<typeof describe>>>

const firstRunIdOf = ({ raw, runId }: Description): string => raw.workflowExecutionInfo?.firstRunId || runId

/** Where a workflow and each open one below it stand. */
async function positionsNow(server: Server, info: Description, positions: Positions): Promise<Positions> {
  const position = { execution: tagOf(info.runId), eventId: info.historyLength + 1, delivered: 0 }
  positions.set(tagOf(firstRunIdOf(info)), position)
  const started = (info.raw.pendingChildren ?? []).filter(({ runId }) => runId)
  await Promise.all(
    started.map(async ({ workflowId }) => {
      const child = await describe(server, workflowId ?? '')
      if (child) await positionsNow(server, child, positions)
    }),
  )
  return positions
}

export class EventStream {
  private readonly stopping = new AbortController()
  private readonly merger: HistoryMerger
  private readonly completer: EventCompleter
  private readonly live = new LiveEvents()
  private readonly catchingUp: (() => void)[] = []
  private stopListening?: () => void
  private wake?: () => void

  static async open(context: ClientContext, server: Server, view: RunView, from: StreamStart) {
    const info = await describe(server, view.runId)
    if (!info) throw noSuchRun(view.runId)
    const tag = tagOf(firstRunIdOf(info))
    if (from === 'now') {
      const positions = await positionsNow(server, info, new Map())
      return new EventStream(context, server, view, { runId: info.runId, tag }, positions, new Recap(view))
    }
    const positions =
      from === 'start' ? new Map<string, Position>() : decodeCursor(from.after, view.runId, tag)
    return new EventStream(context, server, view, { runId: firstRunIdOf(info), tag }, positions)
  }

  private constructor(
    private readonly context: ClientContext,
    server: Server,
    private readonly view: RunView,
    root: { runId: string; tag: string },
    positions: Positions,
    private readonly recap?: Recap,
  ) {
    const { store } = context
    const { signal } = this.stopping
    setMaxListeners(0, signal)
    this.completer = new EventCompleter(store, view)
    this.merger = new HistoryMerger(
      { server, signal, decode: (payload) => decodePayload(store, payload).catch(unlessUnreadable) },
      { workflowId: view.runId, ...root },
      positions,
      () => this.wake?.(),
    )
    this.listen()
  }

  /** Resolves once all that has happened so far was taken from the stream. Someone must be iterating. */
  async catchUp(): Promise<void> {
    await this.merger.refreshLengths()
    if (this.stopping.signal.aborted) return
    await new Promise<void>((resolve) => {
      this.catchingUp.push(resolve)
      this.wake?.()
    })
  }

  stop(): void {
    this.stopping.abort()
    this.stopListening?.()
    for (const resolve of this.catchingUp.splice(0)) resolve()
    this.wake?.()
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<RunEvent, void> {
    try {
      while (!this.stopping.signal.aborted && !this.merger.hasEnded) {
        this.listen()
        const ready = this.live.takeReady()
        if (ready.length > 0) {
          yield* this.recapped()
          for (const event of ready) yield this.stamp(event)
          continue
        }
        const next = this.merger.next(this.catchingUp.length > 0)
        if ('entry' in next) yield* this.eventsOf(next.source, next.entry)
        else if (this.merger.isCaughtUp && this.recap?.hasEvents) yield* this.recapped()
        else await this.idle(next.waitMs)
      }
    } finally {
      this.stop()
    }
  }

  /** A run that another Temporal client started has no uid until its first task. */
  private get uid(): string | undefined {
    return this.view.uid ?? this.merger.root.reader.deriver.memo.uid
  }

  private listen(): void {
    const { uid } = this
    if (uid === undefined) return
    this.stopListening ??= listenToWorkers(this.context, { ...this.view, uid }, (live) => {
      this.live.add(live)
      this.wake?.()
    })
  }

  private async *eventsOf({ reader }: Source, entry: HistoryEntry): AsyncGenerator<RunEvent> {
    const { events, skipped, position, at } = entry
    this.live.track(entry)
    if (skipped === Infinity) {
      for (const event of events) this.recap?.add(event)
      return
    }
    yield* this.recapped()
    const { positions } = this.merger
    for (const [index, event] of events.entries()) {
      const body = index < skipped ? undefined : await this.complete(event)
      if (!body) continue
      positions.set(reader.setup.tag, { ...position, delivered: index + 1 })
      yield { ...this.stamp(body, at), cursor: encodeCursor(positions) }
    }
    positions.set(reader.setup.tag, { ...position, eventId: position.eventId + 1, delivered: 0 })
  }

  private async *recapped(): AsyncGenerator<RunEvent> {
    for (const event of this.recap?.take() ?? []) {
      const body = await this.complete(event)
      if (body) yield this.stamp(body)
    }
  }

  private complete(event: DerivedEvent): Promise<EventBody | undefined> {
    return this.completer.complete(event, this.uid ?? '')
  }

  private stamp(body: EventBody, at?: number): RunEvent {
    return stamped(this.view.runId, body, at)
  }

  private async idle(waitMs: number): Promise<void> {
    if (this.merger.isCaughtUp) for (const resolve of this.catchingUp.splice(0)) resolve()
    let timer: NodeJS.Timeout | undefined
    await new Promise<void>((resolve) => {
      this.wake = resolve
      if (Number.isFinite(waitMs)) timer = setTimeout(resolve, waitMs)
    })
    clearTimeout(timer)
  }
}

export const stamped = (runId: string, body: EventBody, at = Date.now()): RunEvent => ({
  ...body,
  runId,
  at: new Date(at).toISOString(),
})
