/** Makes one graph of the task lists, and refuses one that cannot be planned. */
import { count, shortList } from '../../text.js'
import { sortByNeeds, TaskGraph } from './graph.js'
import { labelOfTask, unusable, type PlanSources, type Task } from './model.js'
import type { TaskList } from './task-list.js'

/** The planner gives its plan in one reply. */
const MAX_OPEN_TASKS = 500

export const chooseFewer = (name: string, tasks: Task[]): string =>
  `Plan a part at a time, by naming tasks or epics as in ${name}#${tasks
    .filter(({ state, parent }) => state === 'open' && parent === undefined)
    .slice(0, 2)
    .map(({ id }) => id)
    .join(',')}.`

/** How many tasks have each status. */
export function tally(tasks: Task[]): string {
  const counts = new Map<string, number>()
  for (const { status } of tasks) counts.set(status, (counts.get(status) ?? 0) + 1)
  return shortList([...counts].map(([status, amount]) => `${status}: ${amount}`))
}

/** Finished tasks may share an id, since nothing is planned for them. */
function requireUniqueIds({ name, tasks }: TaskList): void {
  const seen = new Map<string, Task>()
  for (const task of tasks) {
    const other = seen.get(task.id)
    if (other && (other.state === 'open' || task.state === 'open'))
      throw unusable(
        name,
        `Two tasks have one id: ${labelOfTask(other)} and ${labelOfTask(task)}. Give one another id, or remove it.`,
      )
    seen.set(task.id, task)
  }
}

/** Where two lists share an id, all ids get the list's letter in front, as in `b:3`. */
function withDistinctIds(lists: TaskList[]): TaskList[] {
  const ids = lists.flatMap(({ tasks }) => [...new Set(tasks.map(({ id }) => id))])
  if (new Set(ids).size === ids.length) return lists
  return lists.map(({ name, tasks, notices }, index) => {
    const prefix = `${(index + 10).toString(36)}:`
    return {
      name,
      notices: [...notices, `The lists share ids, so those of ${name} begin with "${prefix}" here.`],
      tasks: tasks.map((task) => ({
        ...task,
        id: prefix + task.id,
        needs: task.needs.map((id) => prefix + id),
        parent: task.parent && prefix + task.parent,
      })),
    }
  })
}

function unknownNeeds({ name, tasks }: TaskList, { byId }: TaskGraph): string[] {
  const pairs = tasks
    .filter(({ state }) => state === 'open')
    .flatMap(({ id, needs }) => needs.filter((need) => !byId.has(need)).map((need) => `${id} on ${need}`))
  return pairs.length === 0
    ? []
    : [
        `In ${name}, tasks depend on ids that no task has: ${shortList(pairs)}. They are planned without waiting. If that is wrong, correct the list and plan again.`,
      ]
}

/** A task that waits for one that is not planned, such as a deferred one, cannot be required. */
function withoutWaiting(graph: TaskGraph, sorted: Task[]): TaskGraph {
  const waiting = new Map<Task, Pick<Task, 'status' | 'state'>>()
  for (const task of sorted.filter(({ state }) => state === 'open')) {
    const need = graph.leafNeedsOf(task).find((each) => each.state === 'optional' || waiting.has(each))
    const cause = need && (waiting.get(need) ?? { status: `waits for ${need.id} (${need.status})` })
    if (cause) waiting.set(task, { status: cause.status, state: 'optional' })
  }
  return graph.with(waiting)
}

export function combineLists(given: TaskList[]): Pick<PlanSources, 'tasks' | 'notices'> {
  given.forEach(requireUniqueIds)
  const lists = withDistinctIds(given)
  const names = lists.map(({ name }) => name).join(', ')
  const graph = new TaskGraph(lists.flatMap(({ tasks }) => tasks))
  const open = graph.tasks.filter(({ state }) => state === 'open')
  if (open.length > MAX_OPEN_TASKS)
    throw unusable(
      names,
      `There are ${count(open.length, 'open task')}, and a plan takes ${MAX_OPEN_TASKS}. ${chooseFewer(given[0]?.name ?? '', given[0]?.tasks ?? [])}`,
    )

  const { sorted, cycle } = sortByNeeds(graph.openLeaves, (task) =>
    graph.leafNeedsOf(task).filter(({ state }) => state === 'open'),
  )
  if (cycle)
    throw unusable(
      names,
      `Its tasks depend on each other in a cycle: ${shortList(
        cycle.map(({ id }) => id),
        ' → ',
      )}. Remove one of these dependencies. It may be that of a parent task.`,
    )
  return {
    tasks: withoutWaiting(graph, sorted).tasks.map((task) =>
      task.state === 'finished' ? { ...task, text: '' } : task,
    ),
    notices: lists.flatMap((list) => [...list.notices, ...unknownNeeds(list, graph)]),
  }
}
