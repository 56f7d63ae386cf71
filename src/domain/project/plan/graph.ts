import { fold } from './markdown.js'
import { phaseKey, type Phase, type Session } from './model.js'
import { isFinished } from './statuses.js'

/**
 * A session, or a whole phase if `session` is absent. A phase node depends on all its sessions, so n
 * sessions that wait for a phase of m take n + m edges rather than n × m.
 */
export interface PlanNode {
  key: string
  /** The session's name if that is unique in the plan, else its key. */
  label: string
  session?: Session
  line: number
  needs: PlanNode[]
  dependants: PlanNode[]
}

export interface PlanGraph {
  nodes: PlanNode[]
  byKey: Map<string, PlanNode>
  /** In topological order. Omits nodes that are in a cycle or depend on one. */
  sorted: PlanNode[]
}

const graphCache = new WeakMap<Phase[], PlanGraph>()

export function graphOf({ phases }: { phases: Phase[] }): PlanGraph {
  const graph = graphCache.get(phases) ?? buildGraph(phases)
  graphCache.set(phases, graph)
  return graph
}

export const sessionsOf = (nodes: PlanNode[]): Session[] =>
  nodes.map(({ session }) => session).filter((session) => session !== undefined)

export const byLine = (a: { line?: number }, b: { line?: number }): number => (a.line ?? 0) - (b.line ?? 0)

/** The sessions whose dependencies are all finished, in plan order. */
export function unblockedSessions({ nodes }: PlanGraph): Session[] {
  const done = new Set(nodes.filter(({ session }) => session && isFinished(session)))
  const isUnblocked = ({ needs }: PlanNode) => needs.every((need) => done.has(need))
  for (const node of nodes) if (!node.session && isUnblocked(node)) done.add(node)
  return sessionsOf(nodes.filter(isUnblocked))
}

function buildGraph(phases: Phase[]): PlanGraph {
  const nameCounts = new Map<string, number>()
  for (const { name } of phases.flatMap(({ sessions }) => sessions)) {
    const folded = fold(name)
    nameCounts.set(folded, (nameCounts.get(folded) ?? 0) + 1)
  }

  const nodes: PlanNode[] = []
  for (const { id, line, sessions } of phases) {
    const members = sessions.map((session): PlanNode => {
      const { key, name } = session
      return {
        key,
        label: nameCounts.get(fold(name)) === 1 ? name : key,
        session,
        line: session.line,
        needs: [],
        dependants: [],
      }
    })
    nodes.push({ key: phaseKey(id), label: phaseKey(id), line, needs: members, dependants: [] })
    for (const member of members) nodes.push(member)
  }
  const byKey = new Map(nodes.toReversed().map((node) => [node.key, node]))
  for (const node of nodes) {
    if (node.session)
      node.needs = node.session.needs.map((key) => byKey.get(key)).filter((need) => need !== undefined)
    for (const need of node.needs) need.dependants.push(node)
  }
  return { nodes, byKey, sorted: topologicalSort(nodes) }
}

/** Kahn's algorithm. Phase nodes skip the queue, so the order is the same as with direct edges between sessions. */
function topologicalSort(nodes: PlanNode[]): PlanNode[] {
  const unmetNeeds = new Map(nodes.map((node) => [node, node.needs.length]))
  const sorted: PlanNode[] = []
  const queue: PlanNode[] = []

  function visit(node: PlanNode): PlanNode[] {
    sorted.push(node)
    return node.dependants.filter((dependant) => {
      const left = (unmetNeeds.get(dependant) ?? 0) - 1
      unmetNeeds.set(dependant, left)
      return left === 0
    })
  }
  function enqueue(freed: PlanNode[]) {
    for (const node of freed.flatMap((node) => (node.session ? node : visit(node))).sort(byLine))
      queue.push(node)
  }

  enqueue(nodes.filter(({ needs }) => needs.length === 0))
  for (const node of queue) enqueue(visit(node))
  return sorted
}
