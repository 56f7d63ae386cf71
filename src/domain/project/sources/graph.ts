/** The order among tasks. A task with unfinished subtasks stands for them, and they wait for what it waits for. */
import type { Task } from './model.js'

export class TaskGraph {
  readonly byId: Map<string, Task>
  private readonly children = new Map<string | undefined, Task[]>()

  /** No task may be its own ancestor. */
  constructor(readonly tasks: Task[]) {
    this.byId = new Map(tasks.map((task) => [task.id, task]))
    // Of finished or deferred tasks that share an id, only one is part of the tree.
    for (const task of this.byId.values()) {
      if (!this.children.has(task.parent)) this.children.set(task.parent, [])
      this.children.get(task.parent)?.push(task)
    }
  }

  childrenOf(task: Task): Task[] {
    return this.children.get(task.id) ?? []
  }

  /** Its unfinished ancestors, nearest first. */
  ancestorsOf(task: Task): Task[] {
    const parent = this.byId.get(task.parent ?? '')
    return parent && parent.state !== 'finished' ? [parent, ...this.ancestorsOf(parent)] : []
  }

  /** The smallest tasks that it is made of, which may be only itself. A deferred subtask is no part of an open task. */
  leavesOf(task: Task): Task[] {
    const parts = this.childrenOf(task).filter(({ state }) => state === task.state)
    return parts.length > 0 ? parts.flatMap((part) => this.leavesOf(part)) : [task]
  }

  /** The unfinished tasks that it, or a task that it is part of, depends on. */
  needsOf(task: Task): Task[] {
    const line = [task, ...this.ancestorsOf(task)]
    const needs = line.flatMap((owner) =>
      owner.needs
        .flatMap((id) => this.byId.get(id) ?? [])
        // An epic often depends on its own children, which does not make them wait for each other.
        .filter((need) => owner === task || !this.ancestorsOf(need).includes(owner)),
    )
    return [...new Set(needs)].filter((need) => need.state !== 'finished' && !line.includes(need))
  }

  leafNeedsOf(task: Task): Task[] {
    return [...new Set(this.needsOf(task).flatMap((need) => this.leavesOf(need)))]
  }

  /** The open tasks with no open subtasks. Each must be in a session. */
  get openLeaves(): Task[] {
    return this.tasks.filter(
      (task) => task.state === 'open' && !this.childrenOf(task).some(({ state }) => state === 'open'),
    )
  }

  /** A copy with another status for some tasks, and for each task that is made only of those. */
  with(changes: Map<Task, Pick<Task, 'status' | 'state'>>): TaskGraph {
    const changeOf = (task: Task) => {
      const found = task.state === 'finished' ? [] : this.leavesOf(task).map((leaf) => changes.get(leaf))
      return found.includes(undefined) ? undefined : found[0]
    }
    return new TaskGraph(this.tasks.map((task) => ({ ...task, ...changeOf(task) })))
  }
}

/** Puts each item after those that it needs. If that is impossible, `cycle` has items that each need the next. */
export function sortByNeeds<Item>(
  items: Item[],
  needsOf: (item: Item) => Item[],
): { sorted: Item[]; cycle?: Item[] } {
  const sorted = new Set<Item>()
  // There is no recursion, since a chain can be deeper than the call stack.
  const path = new Set<Item>()
  const stack: { item?: Item; rest: Iterator<Item, undefined> }[] = [{ rest: items.values() }]
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.rest.next().value
    if (next === undefined) {
      stack.pop()
      if (top.item !== undefined && path.delete(top.item)) sorted.add(top.item)
    } else if (path.has(next)) {
      return { sorted: [...sorted], cycle: [...[...path].slice([...path].indexOf(next)), next] }
    } else if (!sorted.has(next)) {
      path.add(next)
      stack.push({ item: next, rest: needsOf(next).values() })
    }
  }
  return { sorted: [...sorted] }
}
