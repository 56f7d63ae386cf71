import { graphOf, unblockedSessions, sessionsOf, type PlanGraph, type PlanNode } from './graph.js'
import type { ProjectPlan, Session } from './model.js'
import { isFinished } from './statuses.js'

/** The session's name if that is unique in the plan, else its key. */
export const labelOf = (plan: ProjectPlan, key: string): string => graphOf(plan).byKey.get(key)?.label ?? key

/**
 * The sessions that can start now. Those already started come first, then those with the longest chain of
 * dependants.
 */
export function startableSessions(
  plan: ProjectPlan,
  { running, passedOver }: { running: string[]; passedOver: string[] },
): Session[] {
  if (plan.errors.length > 0 || plan.status === 'abandoned') return []
  const graph = graphOf(plan)
  const lengths = pathLengths(graph)
  const excluded = new Set([...running, ...passedOver])
  const hasStarted = ({ status }: Session) => status === 'partial' || status === 'in_progress'
  const length = ({ key }: Session) => lengths.get(key) ?? 0
  return unblockedSessions(graph)
    .filter((session) => !excluded.has(session.key) && (session.status === 'pending' || hasStarted(session)))
    .sort((a, b) => Number(hasStarted(b)) - Number(hasStarted(a)) || length(b) - length(a))
}

/** The longest chain of unfinished sessions, first to last. */
export function criticalPath(plan: ProjectPlan): Session[] {
  const graph = graphOf(plan)
  const lengths = pathLengths(graph)
  const length = (node?: PlanNode) => (node && lengths.get(node.key)) ?? 0
  const longest = (nodes: PlanNode[]) =>
    nodes.reduce<PlanNode | undefined>((best, node) => (length(node) > length(best) ? node : best), undefined)
  const path: PlanNode[] = []
  for (let node = longest(graph.nodes); node; node = longest(node.dependants)) path.push(node)
  return sessionsOf(path)
}

/** The unfinished sessions that this one depends on directly. */
export function blockersOf(plan: ProjectPlan, key: string): Session[] {
  const needs = graphOf(plan).byKey.get(key)?.needs ?? []
  const direct = new Set(needs.flatMap((need) => (need.session ? need : need.needs)))
  return sessionsOf([...direct]).filter((session) => !isFinished(session))
}

/** By key, the number of sessions in the longest unfinished chain that starts there. */
function pathLengths({ sorted }: PlanGraph): Map<string, number> {
  const lengths = new Map<string, number>()
  for (const { key, session, dependants } of sorted.toReversed()) {
    if (session && isFinished(session)) continue
    const ahead = dependants.reduce((longest, next) => Math.max(longest, lengths.get(next.key) ?? 0), 0)
    lengths.set(key, ahead + (session ? 1 : 0))
  }
  return lengths
}
