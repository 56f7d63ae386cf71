/** Settles which tasks each proposed session holds, and finds the open tasks that none does. */
import { oneLine, shortList } from '../../text.js'
import { isFinished } from '../plan/index.js'
import { normalizeName } from '../planner/layout.js'
import type { ProposedSession } from '../planner/proposal.js'
import type { SessionTasks } from './brief.js'
import type { TaskGraph } from './graph.js'
import { findTask, inferTasks, referencesIn } from './mentions.js'
import { labelOfTask, type Task } from './model.js'

const MAX_NAMED_TASKS = 200

export type Assignment = Map<ProposedSession, Task[]>

/** The tasks that each session names: in its field, or else in the brief that it has, or else in its text. */
function namedTasks(
  sessions: ProposedSession[],
  graph: TaskGraph,
  sessionTasks: SessionTasks[],
  faults: string[],
) {
  const named: Assignment = new Map()
  const isUnnamed = (task: Task) => ![...named.values()].some((tasks) => tasks.includes(task))
  for (const session of sessions) {
    const tasks = referencesIn(session, graph)?.flatMap((reference) => {
      const task = findTask(reference, graph)
      if (!task)
        faults.push(
          `The task_ids of ${session.name} have "${oneLine(reference, 60)}", which is no task's id.`,
        )
      return task ?? []
    })
    if (tasks) named.set(session, tasks)
  }

  const others = sessions.filter((session) => !named.has(session))
  const inferred = inferTasks(others, graph)
  const kept = others.map((session) => {
    const existing = sessionTasks.find(
      (each) => normalizeName(each.session.name) === normalizeName(session.name),
    )
    return (existing?.tasks ?? []).flatMap(({ id }) => graph.byId.get(id) ?? []).filter(isUnnamed)
  })
  others.forEach((session, index) => named.set(session, kept[index] ?? []))
  for (const [session, tasks] of inferred) {
    const own = named.get(session) ?? []
    named.set(session, [
      ...own,
      ...tasks.filter((task) => (task.state === 'open' ? isUnnamed(task) : own.length === 0)),
    ])
  }
  return named
}

/** A task brings its subtasks, except for those that a session names by themselves. */
function withSubtasks(named: Assignment, graph: TaskGraph): Assignment {
  const all = new Set([...named.values()].flat())
  const expand = (task: Task): Task[] => {
    const parts = graph.childrenOf(task).filter(({ state }) => state === task.state)
    return parts.length === 0 ? [task] : parts.filter((part) => !all.has(part)).flatMap(expand)
  }
  return new Map(
    [...named].map(([session, given]) => {
      const tasks = given.filter(({ state }) => state !== 'finished')
      const leaves = new Set(tasks.flatMap(expand))
      const holds = (task: Task) => {
        const own = graph.leavesOf(task).map((leaf) => leaves.has(leaf))
        const isWhole =
          !graph.childrenOf(task).some(({ state }) => state === 'optional') || tasks.includes(task)
        // A session that names a task and has none of its subtasks does what remains, such as joining them.
        return own.includes(true) ? !own.includes(false) && isWhole : tasks.includes(task)
      }
      const candidates = new Set([...tasks, ...[...leaves].flatMap((leaf) => graph.ancestorsOf(leaf))])
      return [
        session,
        graph.tasks.filter((task) => leaves.has(task) || (candidates.has(task) && holds(task))),
      ]
    }),
  )
}

/** The tasks that must be in a session and are in none: open ones, and those that a held one depends on. */
export function missingTasks(held: Task[], graph: TaskGraph): Task[] {
  const placed = new Set(held)
  const needed = held.filter(({ state }) => state !== 'finished').flatMap((task) => graph.leafNeedsOf(task))
  return [...new Set([...graph.openLeaves, ...needed])].filter((task) => !placed.has(task))
}

function nameProblems(held: Assignment, sessionTasks: SessionTasks[]): string[] {
  const finished = sessionTasks
    .filter(({ session }) => isFinished(session))
    .map(({ session }) => session.name)
  const names = [...finished, ...[...held.keys()].map(({ name }) => name)].map(normalizeName)
  return [...held]
    .filter(
      ([{ name }, tasks]) =>
        tasks.length > 0 && names.filter((each) => each === normalizeName(name)).length > 1,
    )
    .map(
      ([{ name }]) => `Another session, perhaps a finished one, is named ${name}. Give this one a new name.`,
    )
}

/** `repeats` are the new sessions that hold nothing but finished tasks. */
export function assignTasks(sessions: ProposedSession[], graph: TaskGraph, sessionTasks: SessionTasks[]) {
  const faults: string[] = []
  const named = namedTasks(sessions, graph, sessionTasks, faults)
  const held = withSubtasks(named, graph)
  const missing = missingTasks([...held.values()].flat(), graph)
  if (missing.length > 0) {
    const listed = shortList(missing.map(labelOfTask), ', ', MAX_NAMED_TASKS)
    faults.push(`These tasks are in no session: ${listed}. Put each id in the task_ids of a session.`)
  }
  const hasBegun = ({ name }: ProposedSession) =>
    sessionTasks.some(
      ({ session }) => session.status !== 'pending' && normalizeName(session.name) === normalizeName(name),
    )
  const repeats = sessions.filter(
    (session) => held.get(session)?.length === 0 && named.get(session)?.length && !hasBegun(session),
  )
  return { held, repeats, faults: [...new Set([...faults, ...nameProblems(held, sessionTasks)])] }
}
