/** Reads the text of a task list, and takes the tag and the tasks that the user chose. */
import { messageOf, WaggleError } from '../../errors.js'
import { requireJson, jsonIn } from '../../json.js'
import { reachable } from '../../reachable.js'
import { count, oneLine, plainText, shortList } from '../../text.js'
import { isBeadsArray, isBeadsRecord, readBeads, readIssue } from './beads.js'
import { sortByNeeds, TaskGraph } from './graph.js'
import type { Task } from './model.js'
import { readTaskMaster, tagsIn, withDistinctSubtasks } from './task-master.js'

export interface TaskList {
  name: string
  tasks: Task[]
  notices: string[]
}

const MAX_TASK_DEPTH = 20

/** beads has no tags. */
const UNTAGGED = ''

const ANOTHER_SHAPE =
  "It is JSON, but neither task-master's tasks.json nor the output of `bd export`. To use it as a specification, save it as .txt."

/** For a list that was saved under a name that does not say so. */
export const looksLikeTaskList = (text: string): boolean =>
  /^\s*\{\s*"/.test(text) &&
  (/"tasks"\s*:\s*\[/i.test(text) || isBeadsRecord(jsonIn(text.trim().split('\n', 1)[0] ?? '')))

function readJson(text: string): unknown {
  try {
    return requireJson(text)
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1]
    const line = position ? `line ${text.slice(0, Number(position)).split('\n').length}: ` : ''
    throw new WaggleError(`It is not valid JSON (${line}${oneLine(messageOf(error), 200)}). Correct it.`)
  }
}

/** The tasks of each tag, or of the tag in `chosen`. */
function readTags(text: string, chosen: string[]): Map<string, Task[]> {
  // A list that was pasted from a chat comes in a Markdown fence.
  const lines = plainText(text)
    .split('\n')
    .map((line) => (/^```\w*\s*$/.test(line) ? '' : line))
  const isByLine = lines.some((line) => line.startsWith('{') && isBeadsRecord(jsonIn(line)))
  const whole = jsonIn(lines.join('\n'))
  if (whole === undefined && isByLine) return new Map([[UNTAGGED, readBeads(lines)]])
  const json = whole ?? readJson(lines.join('\n'))
  if (isBeadsArray(json))
    return new Map([[UNTAGGED, json.map((issue, index) => readIssue(issue, `Entry ${index + 1}`))]])
  const tags = [...tagsIn(json)]
  if (tags.length === 0 && isBeadsRecord(json))
    return new Map([[UNTAGGED, readBeads([JSON.stringify(json)])]])
  if (tags.length === 0) throw new WaggleError(ANOTHER_SHAPE)
  const named = tags.filter(([tag]) => tag === chosen[0])
  return new Map((named.length > 0 ? named : tags).map(([tag, records]) => [tag, readTaskMaster(records)]))
}

const openIn = (tasks: Task[]): number => tasks.filter(({ state }) => state === 'open').length

/** The only tag with open tasks, or else task-master's default one. */
function pickTag(tags: Map<string, Task[]>, name: string): Omit<TaskList, 'name'> {
  const open = [...tags].filter(([, tasks]) => openIn(tasks) > 0)
  if (open.length < 2) return { tasks: (open[0] ?? [...tags][0])?.[1] ?? [], notices: [] }
  const others = open.filter(([tag]) => tag !== 'master')
  const listed = shortList(others.map(([tag, tasks]) => `${oneLine(tag, 60)} (${openIn(tasks)} open)`))
  const fix = `name it, as in ${name}#${oneLine(others[0]?.[0] ?? '', 60)}`
  if (others.length === open.length)
    throw new WaggleError(`It has open tasks under several tags: ${listed}. To choose one, ${fix}.`)
  return {
    tasks: tags.get('master') ?? [],
    notices: [`Only the tag master of ${name} is planned, and not ${listed}. For another tag, ${fix}.`],
  }
}

function requireTree(tasks: Task[]): void {
  const byId = new Map(tasks.map((task) => [task.id, task]))
  const { sorted, cycle } = sortByNeeds(tasks, ({ parent = '' }) => [byId.get(parent) ?? []].flat())
  if (cycle)
    throw new WaggleError(
      `A task is part of itself: ${shortList(
        cycle.map(({ id }) => id),
        ' → ',
      )}. Remove one of these parent-child links.`,
    )
  const depths = new Map<Task | undefined, number>()
  for (const task of sorted) {
    const depth = (depths.get(byId.get(task.parent ?? '')) ?? 0) + 1
    if (depth > MAX_TASK_DEPTH)
      throw new WaggleError(
        `Its tasks nest more than ${MAX_TASK_DEPTH} deep, at ${oneLine(task.id, 60)}. Flatten them.`,
      )
    depths.set(task, depth)
  }
}

/** Leaves open only the tasks with these ids, their subtasks, and what those depend on. */
function choose(tasks: Task[], ids: string[]): Task[] {
  const graph = new TaskGraph(tasks)
  const named = new Set(
    ids.flatMap((id) => {
      const task = graph.byId.get(id)
      if (task) return task.state === 'finished' ? [] : graph.leavesOf(task)
      throw new WaggleError(
        `It has no tag or task "${oneLine(id, 60)}". After #, give a tag, ids, or a tag and then ids, with commas between them.`,
      )
    }),
  )
  const chosen = reachable(named, (task) => graph.leafNeedsOf(task))
  const kept = new Set([...chosen].flatMap((task) => [task, ...graph.ancestorsOf(task)]))
  return tasks.map((task) => {
    if (named.has(task)) return { ...task, state: 'open' }
    return task.state !== 'open' || kept.has(task)
      ? task
      : { ...task, status: 'not chosen', state: 'optional' }
  })
}

/** `chosen` is what followed `#` in the file's name: a tag, ids, or a tag and then ids. */
export function readTaskList(text: string, name: string, chosen: string[] = []): TaskList {
  const tags = readTags(text, chosen)
  const ids = tags.has(chosen[0] ?? '#') ? chosen.slice(1) : chosen
  const { tasks: listed, notices } = pickTag(tags, name)
  const { tasks, repeated } = tags.has(UNTAGGED)
    ? { tasks: listed, repeated: [] }
    : withDistinctSubtasks(listed)
  if (repeated.length > 0)
    notices.push(
      `In ${name}, subtasks share an id: ${shortList(repeated)}. All are kept, with -2, -3 and so on added.`,
    )
  if (text.trimStart().startsWith('['))
    notices.push(`${name} is a listing, which beads may have cut short. \`bd export\` gives every task.`)
  if (tasks.length === 0) throw new WaggleError('It holds no tasks. Add some, or name another file.')
  requireTree(tasks)
  const taken = ids.length > 0 ? choose(tasks, ids) : tasks
  if (openIn(taken) === 0) notices.push(`${name} has ${count(tasks.length, 'task')}, and none to plan.`)
  return { name, tasks: taken, notices }
}
