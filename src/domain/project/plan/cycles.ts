import { byLine, type PlanGraph, type PlanNode } from './graph.js'
import type { PlanProblem } from './model.js'

/** One error for each group of sessions that depend on one another in a cycle. */
export function cycleErrors({ nodes, sorted }: PlanGraph): PlanProblem[] {
  if (sorted.length === nodes.length) return []
  return stronglyConnectedComponents(nodes).flatMap((members) => {
    const first = members.filter(({ session }) => session).sort(byLine)[0]
    if (!first || members.length < 2) return []
    const cycle = shortestCycle(first, new Set(members)).filter(({ session }) => session)
    const message = `ERROR: Circular dependency detected

Cycle: ${cycle.map(({ label }) => label).join(' → ')}

Resolution options:
1. Remove one dependency to break the cycle
2. Merge sessions that are tightly coupled
3. Extract shared work into a new session that both depend on`
    return { line: first.line, message }
  })
}

/** Kosaraju's algorithm, without recursion, since a dependency chain can be deeper than the call stack. */
function stronglyConnectedComponents(nodes: PlanNode[]): PlanNode[][] {
  const seen = new Set<PlanNode>()
  const finished: PlanNode[] = []
  const stack: { node?: PlanNode; rest: Iterator<PlanNode, undefined> }[] = [{ rest: nodes.values() }]
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.rest.next().value
    if (!next) {
      stack.pop()
      if (top.node) finished.push(top.node)
    } else if (!seen.has(next)) {
      seen.add(next)
      stack.push({ node: next, rest: next.needs.values() })
    }
  }

  return finished.reverse().map((root) => {
    const members = seen.delete(root) ? [root] : []
    for (const { dependants } of members)
      for (const node of dependants) if (seen.delete(node)) members.push(node)
    return members
  })
}

/** The shortest path from `first` back to itself, in which each node depends on the next. */
function shortestCycle(first: PlanNode, members: Set<PlanNode>): PlanNode[] {
  const cameFrom = new Map<PlanNode, PlanNode>()
  const queue = [first]
  for (const node of queue) {
    for (const need of node.needs) {
      if (!members.has(need) || cameFrom.has(need)) continue
      cameFrom.set(need, node)
      queue.push(need)
    }
  }
  const cycle = [first]
  for (let node = cameFrom.get(first); node && node !== first; node = cameFrom.get(node)) cycle.push(node)
  return [...cycle, first].reverse()
}
