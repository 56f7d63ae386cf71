import { taskParameters, type TaskCall } from '../tasks.js'
import type { BuiltInTool } from './tool.js'

const taskTool = (name: TaskCall['name'], access: 'read' | 'write', description: string): BuiltInTool => ({
  name,
  description,
  parameters: taskParameters[name],
  isOfferedTo: ({ keepsTasks = false, writes }) => keepsTasks && (writes || access === 'read'),
  handle: (input) => ({ kind: 'task', call: { name, input } as TaskCall }),
})

export const taskTools = [
  taskTool(
    'TaskCreate',
    'write',
    'Add a task to your task list, which the user sees. Use it for work of three or more steps.',
  ),
  taskTool(
    'TaskUpdate',
    'write',
    'Change a task. Mark it in_progress when you start it, and completed once it is done and checked. Delete one that is no longer needed.',
  ),
  taskTool('TaskGet', 'read', 'Read one task of your task list.'),
  taskTool('TaskList', 'read', 'List your tasks with their status.'),
]
