import { z } from 'zod'

const subject = z.string().min(1).max(200)
const description = z.string().max(2000)
const taskId = z.union([z.string(), z.int().transform(String)])

export const taskSchema = z.object({
  id: z.string(),
  subject: z.string(),
  description: z.string(),
  status: z.enum(['pending', 'in_progress', 'completed', 'deleted']),
  blockedBy: z.array(z.string()),
})
export type Task = z.infer<typeof taskSchema>

export const taskParameters = {
  TaskCreate: z.object({ subject, description: description.default('') }),
  TaskUpdate: z.object({
    taskId,
    status: taskSchema.shape.status.optional(),
    subject: subject.optional(),
    description: description.optional(),
    addBlockedBy: z.array(taskId).max(100).optional().describe('Ids of tasks that must be completed first'),
  }),
  TaskGet: z.object({ taskId }),
  TaskList: z.object({}),
}

export type TaskCall = {
  [Name in keyof typeof taskParameters]: { name: Name; input: z.infer<(typeof taskParameters)[Name]> }
}[keyof typeof taskParameters]

/** The list is kept in workflow state, so it is bounded. */
export const MAX_TASKS = 100

export const liveTasks = (tasks: Task[]): Task[] => tasks.filter(({ status }) => status !== 'deleted')

function describeTask(tasks: Task[], { id, subject, status, blockedBy }: Task): string {
  const waitsOn = liveTasks(tasks).filter(
    (task) => blockedBy.includes(task.id) && task.status !== 'completed',
  )
  const blocked = waitsOn.length > 0 ? ` (blocked by ${waitsOn.map((task) => `#${task.id}`).join(', ')})` : ''
  return `#${id} [${status}] ${subject}${blocked}`
}

export const describeTasks = (tasks: Task[]): string =>
  liveTasks(tasks)
    .map((task) => describeTask(tasks, task))
    .join('\n') || 'There are no tasks.'

function waitsOn(tasks: Task[], id: string, other: string): boolean {
  const reached = new Set([id])
  for (const next of reached)
    tasks.find((task) => task.id === next)?.blockedBy.forEach((each) => reached.add(each))
  return reached.has(other)
}

export function applyTaskCall(
  tasks: Task[],
  call: TaskCall,
): { tasks: Task[]; text: string; isError: boolean } {
  const done = (text: string, changed = tasks) => ({ tasks: changed, text, isError: false })
  const failed = (text: string) => ({ tasks, text, isError: true })
  const find = (id: string) => liveTasks(tasks).find((task) => task.id === id.replace(/^#/, ''))
  const unknown = (id: string) => failed(`There is no task ${id}. TaskList shows the ids.`)

  if (call.name === 'TaskList') return done(describeTasks(tasks))
  if (call.name === 'TaskCreate') {
    if (tasks.length >= MAX_TASKS)
      return failed(`The list is full at ${MAX_TASKS} tasks. Update one instead.`)
    // A continued conversation drops deleted tasks, so an id based on the list's length could be in use.
    const used = tasks.flatMap(({ id, blockedBy }) => [id, ...blockedBy]).map(Number)
    const task: Task = {
      id: String(used.reduce((max, id) => Math.max(max, id), 0) + 1),
      ...call.input,
      status: 'pending',
      blockedBy: [],
    }
    return done(`Created ${describeTask(tasks, task)}`, [...tasks, task])
  }
  const task = find(call.input.taskId)
  if (!task) return unknown(call.input.taskId)
  if (call.name === 'TaskGet') return done(`${describeTask(tasks, task)}\n${task.description}`.trim())

  const { taskId, addBlockedBy = [], ...changes } = call.input
  const blockedBy = new Set(task.blockedBy)
  for (const id of addBlockedBy) {
    const blocker = find(id)
    if (!blocker) return unknown(id)
    if (waitsOn(tasks, blocker.id, task.id)) return failed(`Task ${taskId} would end up waiting on itself.`)
    blockedBy.add(blocker.id)
  }
  const updated = { ...task, ...changes, blockedBy: [...blockedBy] }
  return done(
    `Updated ${describeTask(tasks, updated)}`,
    tasks.map((each) => (each === task ? updated : each)),
  )
}
