/** Merges the histories of a run's workflows by time. A child's entries come before its parent hears of its end. */
import { tagOf, type Positions } from './cursor.js'
import type { Execution } from './history.js'
import { HistoryReader, type HistoryEntry, type ReaderSetup } from './reader.js'

/** The pause between two long polls of one history, so that a fast run is read in few requests. */
const POLL_GAP_MS = 150
/** With many histories, such as a round of research has, the pause grows, so that reading them does not slow the run. */
const MAX_POLLS_PER_SECOND = 40
/** How long an entry waits for an earlier one from another history, which may still be on its way. */
const REORDER_MS = 100

export interface Source {
  reader: HistoryReader
  parent?: Source
  isLoading?: boolean
  loadedAt?: number
}

type Shared = Pick<ReaderSetup, 'server' | 'decode' | 'signal'>

export class HistoryMerger {
  readonly root: Source
  private readonly sources = new Set<Source>()
  private failure?: { error: unknown }

  /** `onLoaded` is called whenever `next` may have more to give. */
  constructor(
    private readonly shared: Shared,
    root: Execution & { tag: string },
    readonly positions: Positions,
    private readonly onLoaded: () => void,
  ) {
    this.root = this.add(root)
  }

  get hasEnded(): boolean {
    return this.isDrained(this.root)
  }

  /** Whether all that the server was last known to have has been given out. */
  get isCaughtUp(): boolean {
    return [...this.sources].every(({ reader }) => !reader.isBehind && reader.entries.length === 0)
  }

  async refreshLengths(): Promise<void> {
    const open = [...this.sources].filter(({ reader }) => !reader.hasEnded)
    await Promise.all(open.map(({ reader }) => reader.refreshLength()))
  }

  /** The next entry, or else how long to wait unless `onLoaded` is called first. `skipHold` gives it without waiting for earlier ones. */
  next(skipHold: boolean): { source: Source; entry: HistoryEntry } | { waitMs: number } {
    if (this.failure) throw this.failure.error
    const waiting = [...this.sources].filter(({ reader }) => reader.entries.length === 0 && !reader.hasEnded)
    const waitMs = Math.min(...waiting.map((source) => this.loadSoon(source)))
    if (waiting.some(({ reader }) => reader.isBehind)) return { waitMs }

    const first = this.earliest()
    if (!first) return { waitMs }
    const holdMs = first.entry.readAt + REORDER_MS - performance.now()
    if (waiting.length > 0 && !skipHold && holdMs > 0) return { waitMs: Math.min(waitMs, holdMs) }
    first.source.reader.entries.shift()
    this.followChildren(first.source, first.entry)
    return first
  }

  /** Skipped entries go first, so that the recap is complete before the first new event. */
  private earliest() {
    const rank = ({ skipped, at }: HistoryEntry) => (skipped === Infinity ? 0 : at)
    return [...this.sources]
      .flatMap((source) => source.reader.entries.slice(0, 1).map((entry) => ({ source, entry })))
      .filter(({ source, entry }) =>
        this.childrenEndedBy(source, entry).every((child) => this.isDrained(child)),
      )
      .sort((a, b) => rank(a.entry) - rank(b.entry))[0]
  }

  private childrenEndedBy(parent: Source, { fact, skipped }: HistoryEntry): Source[] {
    if (fact.kind !== 'closed' && (fact.kind !== 'childClosed' || skipped > 0)) return []
    return [...this.sources].filter(
      (source) =>
        source.parent === parent &&
        (fact.kind === 'closed' || source.reader.setup.workflowId === fact.child.workflowId),
    )
  }

  private followChildren(parent: Source, entry: HistoryEntry): void {
    for (const child of this.childrenEndedBy(parent, entry)) {
      this.sources.delete(child)
      this.positions.delete(child.reader.setup.tag)
    }
    if (entry.fact.kind !== 'childStarted') return
    const { child } = entry.fact
    const tag = tagOf(child.runId)
    if (entry.skipped === 0) this.positions.set(tag, { execution: tag, eventId: 0, delivered: 0 })
    // A child that a cursor does not name had ended before it.
    if (this.positions.has(tag)) this.add({ ...child, tag }, parent)
  }

  private add(workflow: Execution & { tag: string }, parent?: Source): Source {
    const part = parent && workflow.workflowId.slice(this.root.reader.setup.workflowId.length + 1)
    const after = this.positions.get(workflow.tag)
    const source = { parent, reader: new HistoryReader({ ...this.shared, ...workflow, part, after }) }
    this.sources.add(source)
    return source
  }

  private isDrained({ reader }: Source): boolean {
    return reader.hasEnded && reader.entries.length === 0
  }

  /** Starts the next read if it is due. Gives the time until it is. */
  private loadSoon(source: Source): number {
    if (source.isLoading) return Infinity
    const gapMs = Math.max(POLL_GAP_MS, (1000 * this.sources.size) / MAX_POLLS_PER_SECOND)
    const dueMs = source.reader.isBehind ? 0 : (source.loadedAt ?? 0) + gapMs - performance.now()
    if (dueMs > 0) return dueMs
    source.isLoading = true
    void source.reader
      .load()
      .catch((error: unknown) => (this.failure ??= { error }))
      .then(() => {
        source.isLoading = false
        source.loadedAt = performance.now()
        this.onLoaded()
      })
    return Infinity
  }
}
