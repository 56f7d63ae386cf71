/** Rebuilds an agent's state as of a given step. */
import type { ToolCall } from '../agent/messages.js'
import { applyTaskCall, taskParameters, type Task, type TaskCall } from '../agent/tasks.js'
import { subAgentTool } from '../agent/tools/sub-agent.js'
import type { Inbox } from '../agent/transcript.js'

const REWOUND_NOTICE =
  'The run was rewound to before the sub-agents of this reply had all finished, so some of their work ' +
  'may be undone. Check the files before you rely on it.'

/**
 * The results of a turn's tool calls. User messages in the next inbox are left out, since they came after
 * the step.
 */
export function resultsAsOf(calls: ToolCall[], nextInbox: Inbox, subAgentsFinished: boolean): Inbox {
  return calls.flatMap(({ name }, call): Inbox =>
    name === subAgentTool.name && !subAgentsFinished
      ? [{ call, text: REWOUND_NOTICE, isError: true }]
      : nextInbox.filter((entry) => 'call' in entry && entry.call === call),
  )
}

/** The task list is not stored for each step, so replay the task calls that succeeded. */
export function tasksAfter(
  initial: Task[],
  calls: { name: string; input: object; isError?: boolean }[],
): Task[] {
  return calls.reduce((tasks, { name, input, isError }) => {
    if (isError !== false || (name !== 'TaskCreate' && name !== 'TaskUpdate')) return tasks
    return applyTaskCall(tasks, { name, input: taskParameters[name].parse(input) } as TaskCall).tasks
  }, initial)
}
