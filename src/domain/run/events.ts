import type { ProjectProgress } from '../project/progress.js'
import type { ResearchProgress } from '../research/progress.js'
import type { RunKind } from './input.js'
import type { Cause, Memo, Plan } from './memo.js'
import type { PendingQuestion } from './questions.js'
import type { Usage } from './usage.js'

/** What a step reports while it runs. These are stored nowhere, and reach only listeners on the worker's machine. */
export type StepEvent =
  | { type: 'model_start'; agent: string }
  | { type: 'text'; agent: string; delta: string }
  | { type: 'reasoning'; agent: string; delta: string }
  | { type: 'tool_output'; agent: string; delta: string }
  | { type: 'notice'; message: string }
  /** `part` is the path of the child, such as a research task, whose step failed. */
  | { type: 'retry'; message: string; afterMs: number; part?: string }

/** `step` says which activity sent the event, so that it can be placed among the events from the history. */
export interface LiveEvent {
  step: string
  event: StepEvent
}

export const stepId = (executionId: string, activityId: string): string => `${executionId}/${activityId}`

interface CallFields {
  agent: string
  /** The same in a call's `tool_start` and `tool_end`, and in no other call. */
  callId: string
  name: string
}

export type EventBody =
  | StepEvent
  | { type: 'started'; kind: RunKind; workspace?: string; url?: string }
  | { type: 'phase'; phase: string }
  | { type: 'progress'; research: ResearchProgress }
  | { type: 'project'; project: ProjectProgress }
  /** The agent is given something that the user wrote: the task, a note or a revision. */
  | { type: 'message'; agent: string; text: string }
  | { type: 'model_end'; agent: string; text: string; final: boolean }
  /** One model call. `agent` is absent where the run itself asked, as for a research plan or a report. */
  | { type: 'usage'; agent?: string; model: string; usage: Usage }
  | ({ type: 'tool_start'; summary: string; input: Record<string, unknown> } & CallFields)
  | ({ type: 'tool_end'; isError: boolean; excerpt: string; output: string } & CallFields)
  | { type: 'question'; question: PendingQuestion }
  | { type: 'question_closed'; questionId: string }
  | { type: 'review'; planHash: string; plan: Plan }
  | { type: 'review_closed'; planHash: string }
  | { type: 'parked'; interrupted: Cause }
  | { type: 'resumed' }
  | { type: 'check'; session: string; command: string; passed: boolean; exitCode?: number; output: string }
  | {
      type: 'end'
      status: Memo['status']
      response: string
      output?: unknown
      /** For a plain run that had checks. */
      verified?: boolean
      interrupted?: Cause
      error?: string
      /** The whole run's. */
      usage: Usage
    }

export type RunEvent = EventBody & {
  runId: string
  /** An ISO 8601 time. */
  at: string
  /** Give it as `after` to get the events that follow. An event without one cannot be replayed. */
  cursor?: string
}
