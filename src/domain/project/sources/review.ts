/** What a review says of the sources. It is made from the briefs on disk, so it holds after the user's edits. */
import { reachable } from '../../reachable.js'
import { count, paragraphs, shortList } from '../../text.js'
import { bullets } from '../markdown.js'
import { isFinished } from '../plan/index.js'
import { missingTasks } from './assign.js'
import type { SessionTasks } from './brief.js'
import type { TaskGraph } from './graph.js'
import { labelOfTask, type PlanSources, type Task } from './model.js'

const MAX_LEFT_OUT = 40

/** What became of a plan's sources: their tasks as they stand now, and the sessions that hold them. */
export interface ImportedSources {
  sources: PlanSources
  graph: TaskGraph
  sessionTasks: SessionTasks[]
}

/** One line for each status. Subtasks that only share their task's fate are not listed. */
function leftOut(graph: TaskGraph, held: Task[]): string[] {
  const groups = new Map<string, Task[]>()
  for (const task of graph.tasks) {
    if (task.state === 'open' || held.includes(task)) continue
    if (task.status === graph.byId.get(task.parent ?? '')?.status) continue
    if (!groups.has(task.status)) groups.set(task.status, [])
    groups.get(task.status)?.push(task)
  }
  return [...groups].map(
    ([status, tasks]) => `${status}: ${shortList(tasks.map(labelOfTask), ', ', MAX_LEFT_OUT)}`,
  )
}

/** Where the user's edits have undone what code checked. */
export function lostByEdits({ graph, sessionTasks }: ImportedSources): string[] {
  const unfinished = sessionTasks.filter(({ session }) => !isFinished(session))
  const missing = missingTasks(
    unfinished.flatMap(({ tasks }) => tasks),
    graph,
  )
  const byKey = new Map(sessionTasks.map(({ session }) => [session.key, session]))
  const unordered = unfinished.flatMap(({ session, tasks }) => {
    const before = reachable([session.key], (key) => byKey.get(key)?.dependsOn ?? [])
    const needs = new Set(tasks.flatMap((task) => graph.leafNeedsOf(task)))
    return unfinished
      .filter((other) => !before.has(other.session.key) && other.tasks.some((task) => needs.has(task)))
      .map((other) => `${session.key} for ${other.session.key}`)
  })
  return [
    missing.length > 0 &&
      `No session holds ${count(missing.length, 'open task')}: ${shortList(missing.map(labelOfTask))}.`,
    unordered.length > 0 && `Sessions do not wait as their tasks do: ${shortList(unordered)}.`,
  ].filter((line) => line !== false)
}

export function sourcesReview(imported: ImportedSources): string {
  const { sources, graph, sessionTasks } = imported
  const holding = sessionTasks.filter(({ session, tasks }) => !isFinished(session) && tasks.length > 0)
  const list = (title: string, items: string[]) => items.length > 0 && `${title}\n\n${bullets(items)}`
  // A task that is held whole stands for its subtasks.
  const outermost = (tasks: Task[]) => tasks.filter(({ parent }) => !tasks.some(({ id }) => id === parent))
  return paragraphs(
    '# Sources',
    bullets([...sources.paths, ...sources.notices]),
    list('## Lost by an edit', lostByEdits(imported)),
    list(
      '## Tasks of each session',
      holding.map(({ session, tasks }) => `${session.key}: ${outermost(tasks).map(labelOfTask).join(', ')}`),
    ),
    list(
      '## Tasks left out, which this plan neither does nor checks',
      leftOut(
        graph,
        holding.flatMap(({ tasks }) => tasks),
      ),
    ),
    holding.length > 0 && "To leave out a session's tasks, set its status to skipped in .ctx/plan.md.",
  )
}
