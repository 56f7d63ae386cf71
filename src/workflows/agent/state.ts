import type { Approval, Decision } from '../../activities/executor/call.js'
import type { Action } from '../../domain/agent/dispatch.js'
import type { Image } from '../../domain/agent/messages.js'
import type { JsonObject } from '../../domain/agent/output.js'
import { NO_CALL_WAS_MADE } from '../../domain/agent/prompts.js'
import type { Attempt, Failing } from '../../domain/agent/repeats.js'
import type { Task } from '../../domain/agent/tasks.js'
import type { Inbox, Thread } from '../../domain/agent/transcript.js'
import type { LearnedWindow } from '../../domain/agent/window.js'
import type { SessionFailure } from '../../domain/project/session/outcome.js'
import type { Answer, Question } from '../../domain/run/questions.js'

export interface Call {
  action: Action
  index: number
  /** The open approval questions for this call, or `settled` once they are answered. */
  approval?: Question[] | 'settled'
}

/** The call that an outside agent is making. `approval` is set while the user is asked. */
export interface OutsideCall {
  summary: string
  approval?: Approval
  decision?: Decision
}

/** A call that was blocked from `hosts`. `used` are those allowed once that it did reach. */
export interface Blocked {
  hosts: string[]
  call: string
  used: string[]
  answer?: Answer
}

export interface AgentChecks {
  commands: string[]
  /** The tree from before the work. */
  before?: string
  /** The tree at each failure so far. */
  failedOn: string[]
  /** They are left out if no file has changed. */
  ifChanged?: boolean
  /** They are an earlier turn's, so a pass before this turn's work says nothing against them. */
  areCarriedOver?: boolean
}

/** The agent loop's whole state. It is plain data, so that it survives continue-as-new. */
export interface Agent extends Thread {
  /** Names the agent within its run, such as `plan/explore-2`. */
  path: string
  turns: number
  /** Set if an outside agent does the work. */
  outside?: { call?: OutsideCall }
  /** The turns that it may take. It then ends with what it has, and never waits for a person. */
  allowance?: number
  /** With an allowance: the calls of its last reply, to tell when it only repeats itself. */
  lastCalls?: string
  /** Empty, cut or unreadable replies in a row. */
  misses: number
  /** Whether the agent has been told that its plan is missing, too long, or has a check that cannot fail. */
  reminded?: boolean
  /** The calls that have failed since the last success, and how often. */
  failing?: Failing[]
  /** What is left of the last reply's calls, and how the others went. */
  calls?: { head: string; batches: Call[][]; attempts: Attempt[]; response?: string }
  /** Replies that tried to end the work without a valid output. */
  outputTries?: number
  /** The output of the last reply, once it is accepted. */
  output?: JsonObject
  /** Summaries of the last reply's calls that failed with no activity or child workflow of their own. */
  refused?: string[]
  /** Set until the user's answer about these hosts has been acted on. */
  blocked?: Blocked
  /** Hosts that the user allowed once, and that no call has used yet. */
  onceHosts?: string[]
  learned?: LearnedWindow
  /** Whether it may have background processes, which end with its work. */
  hasProcesses?: boolean
  /** What must pass when it has finished. */
  checks?: AgentChecks
  /** In an isolated run: why its work has been sent back so far. */
  setbacks?: SessionFailure['kind'][]
  children: number
  tasks: Task[]
  /** A planner's record of the user's answers, notes and revisions, in order, for the executor. */
  answers: string[]
}

export const newAgent = (
  path: string,
  request: string,
  from: { head?: string; tasks?: Task[]; userText?: string; images?: Image[]; executor?: string } = {},
): Agent => ({
  path,
  head: from.head,
  inbox: [{ say: request, userText: from.userText, images: from.images }],
  turns: 0,
  misses: 0,
  ...(from.executor !== undefined && { outside: {} }),
  children: 0,
  tasks: from.tasks ?? [],
  answers: [],
})

/** Records what the user said, if an executor takes over from this agent. */
export function keepForExecutor(agent: Agent, text: string): void {
  if (agent.path === 'plan') agent.answers.push(text)
}

/** The messages that send an agent back to work after a failed check. */
export const sendingBack = ({ turns, output, outside }: Agent, request: string): Inbox =>
  turns === 1 && !output && !outside ? [{ say: request }, { say: NO_CALL_WAS_MADE }] : [{ say: request }]
