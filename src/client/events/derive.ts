/** Derives a run's events from the history of one of its workflows. Pure: what needs the store is left as a reference. */
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { inboxSchema, resultInInbox, type ToolResult } from '../../domain/agent/transcript.js'
import { checkRefSchema } from '../../domain/checks/result.js'
import type { EventBody } from '../../domain/run/events.js'
import { projectProgressSchema } from '../../domain/project/progress.js'
import type { Memo, Outcome, Plan } from '../../domain/run/memo.js'
import type { ClosedAs, Fact } from './history.js'

/** One call of a stored reply. `name` and `summary` are the history's, for a client that lacks the store. */
export interface CallRef {
  agent: string
  head: string
  index: number
  name?: string
  summary?: string
}

type NeedsStore =
  | { type: 'started'; workspace?: string }
  | { type: 'model_end'; agent: string; head: string; excerpt: string; final: boolean }
  | { type: 'usage'; agent?: string; head: string }
  | { type: 'tool_start'; call: CallRef }
  | { type: 'tool_end'; call: CallRef; result: ToolResult; isStored?: boolean }
  | { type: 'review'; planHash: string; plan?: Plan }
  | { type: 'check'; session: string; number: number | string }
  | { type: 'end'; as: ClosedAs; memo: Partial<Memo>; outcome?: Partial<Outcome> }

export type DerivedEvent = NeedsStore | Exclude<EventBody, { type: NeedsStore['type'] }>

export const callIdOf = ({ head, index }: CallRef): string => `${head}.${index}`

// Only what events need of each activity's input and result, as every release has recorded them.
const threadInput = z.object({ path: z.string(), head: z.string().optional(), inbox: inboxSchema })
const callInput = z.object({ path: z.string(), head: z.string(), index: z.int() })
const checkInput = z.object({ key: z.string(), number: z.int() })
const anyInput = z.object({ path: z.string().optional(), head: z.string().optional() })
const checksResult = z.object({ ran: z.array(checkRefSchema) })
const headResult = z.object({ head: z.string() })
const callResult = z.object({ excerpt: z.string(), isError: z.boolean() })
const replyResult = headResult.extend({
  isOutputTry: z.boolean().optional(),
  text: z.string(),
  actions: z.array(
    z.object({ kind: z.string(), summary: z.string(), tool: z.object({ name: z.string() }).optional() }),
  ),
})

/** The activities that give an agent's reply, and those that give a call's result. */
export const REPLY_STEPS = ['callModel', 'executorStep']
const CALL_STEPS = ['callTool', 'executorCall']

const NOT_FINISHED = { text: 'The agent stopped before this call had a result.', isError: true }

/** The events between two states of the memo: first what closed, then progress, then what opened. */
function memoEvents(before: Partial<Memo>, after: Partial<Memo>): DerivedEvent[] {
  const changed = (field: keyof Memo) => !isDeepStrictEqual(before[field], after[field])
  const onlyIn = (one: Partial<Memo>, other: Partial<Memo>) =>
    (one.questions ?? []).filter(({ id }) => !other.questions?.some((each) => each.id === id))
  // A run that has ended has a cause too, but no next step.
  const parkOf = ({ interrupted, next }: Partial<Memo>) => (next === undefined ? undefined : interrupted)
  const [wasParked, parked] = [parkOf(before), parkOf(after)]
  const { phase, research, project, planHash, plan, notices = [] } = after
  const events: (DerivedEvent | false | undefined)[] = [
    ...onlyIn(before, after).map(({ id }): DerivedEvent => ({ type: 'question_closed', questionId: id })),
    before.planHash !== undefined &&
      changed('planHash') && { type: 'review_closed', planHash: before.planHash },
    wasParked && !after.interrupted && after.status !== 'failed' && { type: 'resumed' },
    phase !== undefined && changed('phase') && { type: 'phase', phase },
    ...notices
      .filter((message) => !before.notices?.includes(message))
      .map((message): DerivedEvent => ({ type: 'notice', message })),
    research && changed('research') && { type: 'progress', research },
    // The schema fills in what an earlier release did not record.
    project && changed('project') && { type: 'project', project: projectProgressSchema.parse(project) },
    ...onlyIn(after, before).map((question): DerivedEvent => ({ type: 'question', question })),
    planHash !== undefined && changed('planHash') && { type: 'review', planHash, plan },
    parked && !isDeepStrictEqual(wasParked, parked) && { type: 'parked', interrupted: parked },
  ]
  return events.filter((event) => typeof event === 'object')
}

export class EventDeriver {
  memo: Partial<Memo> = {}
  private hasStarted = false
  private readonly steps = new Map<number, { name: string; input: unknown }>()
  /** The calls of the latest replies that have no result yet, and whether their start was given. */
  private readonly calls = new Map<string, { call: CallRef; isOpen: boolean; isActivity?: boolean }>()
  /** A model call is scheduled again after a compaction or a park, and is still one call to the reader. */
  private readonly awaitingReply = new Set<string>()
  private readonly countedProposals = new Set<string>()

  /** `part` is the path of a child workflow within its run. The run's own workflow has none. */
  constructor(private readonly part?: string) {}

  eventsOf(fact: Fact, eventId: number): DerivedEvent[] {
    switch (fact.kind) {
      case 'started':
        return this.onStarted(fact.memo)
      case 'memoChanged':
        return this.onMemo({ ...this.memo, ...fact.memo })
      case 'stepScheduled':
        this.steps.set(eventId, fact)
        return this.onScheduled(fact.name, fact.input)
      case 'stepClosed': {
        const step = this.steps.get(fact.scheduledEventId)
        this.steps.delete(fact.scheduledEventId)
        return step && fact.result !== undefined ? this.onResult(step.name, step.input, fact.result) : []
      }
      case 'closed':
        return this.onClosed(fact.as, fact.result as Outcome | undefined)
      default:
        return []
    }
  }

  private onStarted(memo: Partial<Memo>): DerivedEvent[] {
    const isFirst = !this.hasStarted && this.part === undefined
    this.hasStarted = true
    const events = this.onMemo(memo)
    return isFirst ? [{ type: 'started', workspace: memo.workspace }, ...events] : events
  }

  private onMemo(memo: Partial<Memo>): DerivedEvent[] {
    const before = this.memo
    this.memo = memo
    return this.part === undefined ? memoEvents(before, memo) : []
  }

  private onScheduled(name: string, input: unknown): DerivedEvent[] {
    const call = CALL_STEPS.includes(name) && callInput.safeParse(input).data
    if (call) {
      const ref = { agent: call.path, head: call.head, index: call.index }
      return [...this.startHandledCalls(call.head, call.index), ...this.startCall(ref)]
    }
    const thread = REPLY_STEPS.includes(name) && threadInput.safeParse(input).data
    if (!thread || this.awaitingReply.has(thread.path)) return []
    const { path: agent, head = '', inbox } = thread
    this.awaitingReply.add(agent)
    // The workflow handles some calls itself. Their results first show in the next model call's input.
    const results = inbox.flatMap((entry) =>
      'call' in entry ? this.endCall({ agent, head, index: entry.call }, entry) : [],
    )
    const messages = inbox.flatMap((entry): DerivedEvent[] =>
      'say' in entry && entry.userText !== undefined
        ? [{ type: 'message', agent, text: entry.userText }]
        : [],
    )
    return [...results, ...messages, { type: 'model_start', agent }]
  }

  private onResult(name: string, input: unknown, result: unknown): DerivedEvent[] {
    if (REPLY_STEPS.includes(name)) return this.onReply(input, result)
    if (CALL_STEPS.includes(name)) {
      const [call, ended] = [callInput.safeParse(input).data, callResult.safeParse(result).data]
      if (!call || !ended) return []
      const ref = { agent: call.path, head: call.head, index: call.index }
      const end = this.endCall(ref, { text: ended.excerpt, isError: ended.isError }, true)
      return [...end, ...this.startHandledCalls(call.head, call.index + 1)]
    }
    const check = name === 'checkSession' && checkInput.safeParse(input).data
    if (check) return [{ type: 'check', session: check.key, number: check.number }]
    const ran = checksResult.safeParse(result).data?.ran
    if (ran) return ran.map((ref) => ({ type: 'check', ...ref }))

    // Any other step that gives a new head has made a model call: a compaction or a proposal.
    const head = headResult.safeParse(result).data?.head
    const given = anyInput.safeParse(input).data
    if (head === undefined || head === given?.head || this.countedProposals.has(head)) return []
    this.countedProposals.add(head)
    return [{ type: 'usage', agent: name === 'compact' ? given?.path : this.part, head }]
  }

  private onReply(input: unknown, result: unknown): DerivedEvent[] {
    const [thread, reply] = [threadInput.safeParse(input).data, replyResult.safeParse(result).data]
    if (!thread || !reply) return []
    const { path: agent } = thread
    const { head, text, actions, isOutputTry } = reply
    this.awaitingReply.delete(agent)
    actions.forEach(({ kind, summary, tool }, index) => {
      const call = { agent, head, index, summary, name: tool?.name }
      this.calls.set(callIdOf(call), { call, isOpen: false, isActivity: kind === 'tool' })
    })
    return [
      { type: 'model_end', agent, head, excerpt: text, final: actions.length === 0 && !isOutputTry },
      { type: 'usage', agent, head },
      ...this.startHandledCalls(head, 0),
    ]
  }

  /**
   * A call that the workflow handles itself, such as a question, leaves no mark where it starts. Calls run in order,
   * so start those before the reply's next activity at or after `index`.
   */
  private startHandledCalls(head: string, index: number): DerivedEvent[] {
    const ofReply = [...this.calls.values()].filter(({ call }) => call.head === head)
    const next = ofReply.find(({ call, isActivity }) => isActivity && call.index >= index)
    return ofReply
      .filter(({ call, isActivity }) => !isActivity && call.index < (next?.call.index ?? Infinity))
      .flatMap(({ call }) => this.startCall(call))
  }

  private startCall(given: CallRef): DerivedEvent[] {
    const known = this.calls.get(callIdOf(given)) ?? { call: given, isOpen: false }
    this.calls.set(callIdOf(given), { ...known, isOpen: true })
    return known.isOpen ? [] : [{ type: 'tool_start', call: known.call }]
  }

  /** A call that was denied never started, and gets its start here. */
  private endCall(given: CallRef, { text, isError }: ToolResult, isStored = false): DerivedEvent[] {
    const start = this.startCall(given)
    const call = this.calls.get(callIdOf(given))?.call ?? given
    this.calls.delete(callIdOf(call))
    return [...start, { type: 'tool_end', call, result: { text, isError }, isStored }]
  }

  private onClosed(as: ClosedAs, outcome?: Outcome): DerivedEvent[] {
    // An agent that ends with `__output__` makes no further model call, and all its last calls succeeded.
    const result =
      as === 'COMPLETED' && outcome?.status === 'complete' ? { text: '', isError: false } : NOT_FINISHED
    const { head, inbox = [] } = this.memo.thread ?? {}
    const ends = [...this.calls.values()].flatMap(({ call, isOpen }) => {
      const known = call.head === head ? resultInInbox(inbox, call.index) : undefined
      return isOpen ? this.endCall(call, known ?? result) : []
    })
    if (this.part !== undefined) return ends
    const { memo } = this
    // A workflow that was terminated could not close what it had open.
    const closings = this.onMemo({ ...memo, questions: undefined, planHash: undefined })
    return [...ends, ...closings, { type: 'end', as, memo, outcome }]
  }
}
