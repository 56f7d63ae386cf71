/** task-master's tasks.json: `{ tasks }`, or one of those under each tag. */
import { z } from 'zod'
import { isObject } from '../../json.js'
import { WaggleError } from '../../errors.js'
import { oneLine } from '../../text.js'
import * as field from './fields.js'
import type { Task } from './model.js'

const MAX_SHARING_AN_ID = 100

const recordSchema = z.looseObject({
  id: field.idField,
  title: field.titleField,
  status: field.wordField,
  dependencies: field.listField(field.idField),
  subtasks: field.listField(z.unknown()),
})

function recordsIn(value: unknown): unknown[] | undefined {
  const list = field.withPlainKeys(value)
  return isObject(list) && Array.isArray(list.tasks) ? list.tasks : undefined
}

/** The records of each tag. task-master calls a list with no tags `master`. Empty for JSON of another shape. */
export function tagsIn(json: unknown): Map<string, unknown[]> {
  const entries: [string, unknown][] = [['master', json], ...(isObject(json) ? Object.entries(json) : [])]
  const tags = new Map<string, unknown[]>()
  for (const [tag, value] of entries) {
    const records = recordsIn(value)
    if (records) tags.set(tag, [...(tags.get(tag) ?? []), ...records])
  }
  return tags
}

/** Tasks and their subtasks, whose ids become `3.1`. */
export function readTaskMaster(records: unknown[], parent?: Task): Task[] {
  const where = (index: number) =>
    `Entry ${index + 1} of ${parent ? `the subtasks of ${parent.id}` : 'tasks'}`
  const fullId = (id: string) => (parent && !id.includes('.') ? `${parent.id}.${id}` : id)
  const read = records.map((record, index) => field.readRecord(recordSchema, record, where(index)))
  const siblings = new Set(read.map(({ id }) => fullId(id)))

  return read.flatMap((record) => {
    const id = fullId(record.id)
    const status = record.status || 'pending'
    const state = field.stateOf(status)
    // task-master offers no subtask of a task that is finished or deferred.
    const inherits = parent && parent.state !== 'open' && state !== 'finished'
    const task: Task = {
      id,
      title: record.title,
      ...(inherits
        ? { status: `${status} in a task that is ${parent.status}`, state: parent.state }
        : { status, state }),
      text: field.textOf(record),
      // A subtask's plain number names a sibling if there is one, and otherwise a task.
      needs: record.dependencies.map((need) =>
        siblings.has(fullId(need)) && fullId(need) !== id ? fullId(need) : need,
      ),
      parent: parent?.id,
    }
    return [task, ...readTaskMaster(record.subtasks, task)]
  })
}

/** task-master itself has written subtasks that share an id. Later ones get a suffix, and a dependant waits for all. */
export function withDistinctSubtasks(tasks: Task[]): { tasks: Task[]; repeated: string[] } {
  const copies = new Map<string, string[]>()
  const renamed = tasks.map((task) => {
    if (task.parent === undefined) return task
    const earlier = copies.get(task.id) ?? []
    if (earlier.length === MAX_SHARING_AN_ID)
      throw new WaggleError(
        `More than ${MAX_SHARING_AN_ID} subtasks have the id ${oneLine(task.id, 60)}. Give each its own.`,
      )
    const id = earlier.length === 0 ? task.id : `${task.id}-${earlier.length + 1}`
    copies.set(task.id, [...earlier, id])
    return { ...task, id }
  })
  return {
    tasks: renamed.map((task) => ({ ...task, needs: task.needs.flatMap((id) => copies.get(id) ?? id) })),
    repeated: [...copies].filter(([, ids]) => ids.length > 1).map(([id]) => id),
  }
}
