/** Gives a proposal the dependencies of its tasks. */
import { reachable } from '../../reachable.js'
import { normalizeName } from '../planner/layout.js'
import type { PlanProposal, ProposedSession } from '../planner/proposal.js'
import { assignTasks, type Assignment } from './assign.js'
import type { SessionTasks } from './brief.js'
import { sortByNeeds, type TaskGraph } from './graph.js'
import { findTask } from './mentions.js'
import type { Task } from './model.js'

/** For each session: those that it must wait for, each with the reason. */
type Edges = Map<ProposedSession, Map<ProposedSession, string>>

export interface LinkedProposal {
  proposal: PlanProposal
  /** By the sessions of `proposal`. */
  held: Assignment
  faults: string[]
  remarks: string[]
}

const bareName = (reference: string) => normalizeName(reference.slice(reference.lastIndexOf('/') + 1))

/** Also true of the session itself. */
const waitsFor = (session: ProposedSession, other: ProposedSession, edges: Edges): boolean =>
  reachable([session], (each) => edges.get(each)?.keys() ?? []).has(other)

function edgesOf(held: Assignment, graph: TaskGraph, sessionTasks: SessionTasks[]) {
  const sessions = [...held.keys()]
  const sessionsOf = new Map<Task, ProposedSession[]>()
  for (const [session, tasks] of held)
    for (const task of tasks) sessionsOf.set(task, [...(sessionsOf.get(task) ?? []), session])
  const holding = (need: Task) =>
    [need, ...graph.leavesOf(need)].flatMap((task) => sessionsOf.get(task) ?? [])

  const edges: Edges = new Map()
  /** What `depends_on` names besides the proposal's sessions and the tasks: a finished session, or a mistake. */
  const others = new Map<ProposedSession, string[]>()
  for (const [session, tasks] of held) {
    const needs = new Map<ProposedSession, string>()
    const rest: string[] = []
    for (const reference of session.depends_on) {
      const isNamed = ({ name }: { name: string }) => normalizeName(name) === bareName(reference)
      const named = sessions.filter(isNamed)
      const task = sessionTasks.some((each) => isNamed(each.session)) ? undefined : findTask(reference, graph)
      if (named.length > 1 || (named.length === 0 && !task)) rest.push(reference)
      else
        for (const other of task && named.length === 0 ? holding(task) : named)
          needs.set(other, 'its depends_on')
    }
    for (const task of tasks)
      for (const need of graph.needsOf(task))
        for (const other of holding(need)) needs.set(other, `task ${task.id} needs task ${need.id}`)
    needs.delete(session)
    edges.set(session, needs)
    others.set(session, rest)
  }
  // A session that has a task without its subtasks does what remains after them, unless they wait for it.
  for (const [session, tasks] of held)
    for (const task of tasks.filter((each) => !graph.leavesOf(each).includes(each)))
      for (const other of holding(task).filter((each) => !waitsFor(each, session, edges)))
        edges.get(session)?.set(other, `task ${task.id} needs its subtasks`)
  return { edges, others }
}

function cycleProblem(cycle: ProposedSession[], edges: Edges): string {
  const links = cycle.slice(1).map((other, index) => {
    const session = cycle[index] ?? other
    return `${session.name} waits for ${other.name} (${edges.get(session)?.get(other) ?? ''})`
  })
  return `The sessions depend on each other in a cycle: ${links.join(', and ')}. The tasks' dependencies are fixed, so group the tasks differently, or correct depends_on.`
}

/**
 * Checks that the proposal holds every open task, and adds each dependency between tasks to their sessions. A session
 * moves to a later phase if it must, and one that would only repeat finished tasks is dropped.
 */
export function linkTasks(
  proposal: PlanProposal,
  graph: TaskGraph,
  sessionTasks: SessionTasks[],
): LinkedProposal {
  const sessions = proposal.phases.flatMap((phase) => phase.sessions)
  const { held, repeats, faults } = assignTasks(sessions, graph, sessionTasks)
  const { edges, others } = edgesOf(held, graph, sessionTasks)
  const needsOf = (session: ProposedSession) => [...(edges.get(session)?.keys() ?? [])]
  const { sorted, cycle } = sortByNeeds(sessions, needsOf)
  if (cycle) faults.push(cycleProblem(cycle, edges))
  if (faults.length > 0) return { proposal, held, faults, remarks: [] }

  const placed = new Map<ProposedSession, { phase: number; linked: ProposedSession }>()
  for (const session of sorted.filter((each) => !repeats.includes(each))) {
    const needs = needsOf(session).flatMap((need) => placed.get(need) ?? [])
    const own = proposal.phases.findIndex((phase) => phase.sessions.includes(session))
    const depends_on = [...needs.map(({ linked }) => linked.name), ...(others.get(session) ?? [])]
    placed.set(session, {
      phase: Math.max(own, ...needs.map(({ phase }) => phase)),
      linked: { ...session, depends_on },
    })
  }
  const inOrder = sessions.flatMap((session) => placed.get(session) ?? [])
  const phases = proposal.phases.map((phase, index) => ({
    ...phase,
    sessions: inOrder.filter((each) => each.phase === index).map(({ linked }) => linked),
  }))
  return {
    proposal: { ...proposal, phases },
    held: new Map([...placed].map(([session, { linked }]) => [linked, held.get(session) ?? []])),
    faults,
    remarks: repeats.map(
      ({ name }) => `The planner's session ${name} is left out, since its tasks are finished`,
    ),
  }
}
