/** Turns what an outside agent reported in one step into a stored reply. */
import type { PlanEntry, StopReason, ToolCallUpdate } from '@agentclientprotocol/sdk'
import { z } from 'zod'
import { count } from '../../text.js'
import type { ReplyPart, ToolCall } from '../messages.js'
import { REPLY_WAS_EMPTY } from '../prompts.js'
import { liveTasks, taskSchema, type Task } from '../tasks.js'
import type { Turn } from '../transcript.js'
import { inputOf, nameOf, PLAN_CALL, tasksOf, titleOf } from './calls.js'
import { afterDenial, GO_ON } from './prompts.js'

export interface Chunk {
  type: 'text' | 'reasoning'
  text: string
}

/** What ends a step. */
export type Boundary<Call = { state: ToolCallUpdate }> =
  | { type: 'call'; call: Call }
  | { type: 'plan'; entries: PlanEntry[] }
  | { type: 'end'; stopReason: StopReason }

interface StepFacts {
  /** For its call. */
  id: string
  /** Whether it is the first step after a prompt. */
  isFirst: boolean
  /** Set if the latest request for permission was denied. */
  denial?: string
  /** Whether the call before it failed. */
  followsFailure?: boolean
}

const todosSchema = z.array(
  z.object({ content: z.string(), status: taskSchema.shape.status.catch('deleted') }),
)

/** The agent's plan, if this call states it. opencode sends no update of its plan, only the call of its own tool. */
export function planOf({ name, input }: Pick<ToolCall, 'name' | 'input'>): Task[] | undefined {
  if (name === PLAN_CALL) return z.array(taskSchema).parse(input.tasks)
  const todos = name === 'other' ? todosSchema.safeParse(input.todos).data : undefined
  return todos && liveTasks(tasksOf(todos))
}

/** An agent also ends its turn as if done when it is denied a call, and when its model gives nothing. */
function problemOf(stopReason: StopReason, hasText: boolean, { isFirst, denial, followsFailure }: StepFacts) {
  if (stopReason !== 'end_turn') return GO_ON
  if (hasText) return undefined
  if (denial !== undefined) return afterDenial(denial)
  return isFirst || followsFailure ? REPLY_WAS_EMPTY : undefined
}

export function replyOf(chunks: Chunk[], boundary: Boundary, facts: StepFacts): Turn['reply'] {
  const parts = (['reasoning', 'text'] as const).flatMap((type): ReplyPart[] => {
    const text = chunks.map((chunk) => (chunk.type === type ? chunk.text : '')).join('')
    return text.trim() === '' ? [] : [{ type, text }]
  })
  if (boundary.type === 'end') {
    const { stopReason } = boundary
    const hasText = parts.some(({ type }) => type === 'text')
    const finish = stopReason === 'end_turn' ? 'stop' : stopReason === 'refusal' ? 'filtered' : 'length'
    return { parts, finish, problem: problemOf(stopReason, hasText, facts) }
  }
  return { parts: [...parts, { type: 'tool-call', id: facts.id, ...callOf(boundary) }], finish: 'stop' }
}

const planTitle = (tasks: Task[]): string =>
  `plan: ${tasks.filter(({ status }) => status === 'completed').length} of ${count(tasks.length, 'task')} done`

function callOf(boundary: Exclude<Boundary, { type: 'end' }>): Pick<ToolCall, 'name' | 'title' | 'input'> {
  if (boundary.type === 'plan') {
    const tasks = tasksOf(boundary.entries)
    return { name: PLAN_CALL, title: planTitle(tasks), input: { tasks } }
  }
  const { state } = boundary.call
  const call = { name: nameOf(state), input: inputOf(state) }
  const tasks = planOf(call)
  return { ...call, title: tasks ? planTitle(tasks) : titleOf(state) }
}
