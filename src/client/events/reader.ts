/** Reads one workflow's history a page at a time, across continue-as-new, and then waits for more. */
import { WorkflowNotFoundError } from '@temporalio/client'
import { withWholeFields } from '../../adapters/store/memo-fields.js'
import { codeOf } from '../../domain/errors.js'
import { stepId } from '../../domain/run/events.js'
import type { HistoryEvent } from '../../temporal/history.js'
import type { Server } from '../../temporal/index.js'
import { tagOf, type Position } from './cursor.js'
import { EventDeriver, type DerivedEvent } from './derive.js'
import { factOf, timeOf, type Decode, type Execution, type Fact } from './history.js'

const GRPC_NOT_FOUND = 5

/** One history event that matters to a listener. */
export interface HistoryEntry {
  fact: Fact
  events: DerivedEvent[]
  /** For a step's scheduling or closing. */
  step?: string
  /** The server's time of it, and this process's time of reading it. */
  at: number
  readAt: number
  position: Omit<Position, 'delivered'>
  /** How many of `events` lie before the starting position. Infinity where the whole entry does. */
  skipped: number
}

export const isNotFound = (error: unknown): boolean =>
  error instanceof WorkflowNotFoundError || codeOf(error) === GRPC_NOT_FOUND

export interface ReaderSetup {
  server: Server
  decode: Decode
  signal: AbortSignal
  workflowId: string
  /** The execution to read from, and the tag by which cursors know the workflow. */
  runId: string
  tag: string
  part?: string
  after?: Position
}

export class HistoryReader {
  readonly entries: HistoryEntry[] = []
  readonly deriver: EventDeriver
  hasEnded = false
  private execution: Execution
  private after?: Position
  private pageToken?: Uint8Array
  private lastEventId = 0
  /** The history's length when it was last asked for. */
  private knownLength?: number
  private readonly steps = new Map<number, string>()

  constructor(readonly setup: ReaderSetup) {
    this.deriver = new EventDeriver(setup.part)
    this.execution = { workflowId: setup.workflowId, runId: setup.runId }
    this.after = setup.after
  }

  /** Whether the server has events that were not read yet, as far as is known. */
  get isBehind(): boolean {
    return !this.hasEnded && this.lastEventId < (this.knownLength ?? Infinity)
  }

  async refreshLength(): Promise<void> {
    const { execution } = this
    const info = await this.describe(execution.runId)
    if (execution === this.execution)
      this.knownLength = info?.status.name === 'RUNNING' ? info.historyLength : Infinity
  }

  /** Waits for the next page, which may be empty. */
  async load(): Promise<void> {
    if (this.knownLength === undefined) await this.refreshLength()
    const { client, namespace } = this.setup.server
    const request = {
      namespace,
      execution: this.execution,
      nextPageToken: this.pageToken,
      waitNewEvent: true,
    }
    const page = await client.connection
      .withAbortSignal(this.setup.signal, () => client.workflowService.getWorkflowExecutionHistory(request))
      .catch((error: unknown) => {
        if (!isNotFound(error)) throw error
      })
    if (!page) return this.skipDeleted()
    this.pageToken = page.nextPageToken
    const events = page.history?.events ?? []
    const facts = await Promise.all(events.map((event) => this.factOf(event)))
    events.forEach((event, index) => this.take(event, facts[index]))
  }

  private async factOf(event: HistoryEvent): Promise<Fact | undefined> {
    const { server, decode, workflowId, part } = this.setup
    const fact = await factOf(event, decode)
    if (!fact || !('memo' in fact) || part !== undefined) return fact
    return { ...fact, memo: await withWholeFields(server.store, workflowId, fact.memo) }
  }

  private take(event: HistoryEvent, fact: Fact | undefined): void {
    const eventId = Number(event.eventId)
    this.lastEventId = eventId
    if (!fact) return
    const position = { execution: tagOf(this.execution.runId), eventId }
    this.entries.push({
      fact,
      events: this.deriver.eventsOf(fact, eventId),
      step: this.stepOf(fact, eventId),
      at: timeOf(event),
      readAt: performance.now(),
      position,
      skipped: this.skippedAt(position),
    })
    if (fact.kind === 'continued') this.moveTo(fact.runId)
    if (fact.kind === 'closed') this.hasEnded = true
  }

  private stepOf(fact: Fact, eventId: number): string | undefined {
    if (fact.kind === 'stepScheduled') this.steps.set(eventId, stepId(this.execution.runId, fact.activityId))
    if (fact.kind !== 'stepClosed') return this.steps.get(eventId)
    const step = this.steps.get(fact.scheduledEventId)
    this.steps.delete(fact.scheduledEventId)
    return step
  }

  private skippedAt({ execution, eventId }: HistoryEntry['position']): number {
    const { after } = this
    if (!after) return 0
    if (execution !== after.execution || eventId < after.eventId) return Infinity
    return eventId === after.eventId ? after.delivered : 0
  }

  private moveTo(runId: string): void {
    if (this.after?.execution === tagOf(this.execution.runId)) this.after = undefined
    this.execution = { ...this.execution, runId }
    this.pageToken = this.knownLength = undefined
    this.lastEventId = 0
  }

  /** Retention deletes a long run's early executions. Reading goes on with its latest one, if that is left. */
  private async skipDeleted(): Promise<void> {
    const latest = await this.describe()
    const isSameWorkflow = tagOf(latest?.raw.workflowExecutionInfo?.firstRunId ?? '') === this.setup.tag
    if (!latest || !isSameWorkflow || latest.runId === this.execution.runId) {
      this.hasEnded = true
      return
    }
    if (this.after?.execution !== tagOf(latest.runId)) this.after = undefined
    this.moveTo(latest.runId)
  }

  private async describe(runId?: string) {
    return this.setup.server.memos
      .getHandle(this.setup.workflowId, runId)
      .describe()
      .catch((error: unknown) => {
        if (!isNotFound(error)) throw error
        return undefined
      })
  }
}
