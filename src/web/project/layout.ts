/** Places the sessions of one phase as a graph, from left to right. */
import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from '@dagrejs/dagre'

export const NODE = { width: 172, height: 54 }

/** dagre blocks the page, and its time grows faster than the graph. */
const MAX_NODES = 60
const MAX_EDGES = 120
/** A graph that spans more than about three screens is harder to read than a list. */
const MAX_EXTENT = 3000

export interface Layout {
  width: number
  height: number
  /** Each session's top left corner, by its key. */
  corners: Map<string, Point>
  /** SVG paths. */
  edges: string[]
}

function curveThrough([first, ...rest]: [Point, ...Point[]]): string {
  let from = first
  const curves = rest.map((to) => {
    const [middle, { y }] = [(from.x + to.x) / 2, from]
    from = to
    return `C${middle},${y} ${middle},${to.y} ${to.x},${to.y}`
  })
  return `M${first.x},${first.y} ${curves.join(' ')}`
}

/** Undefined where a list does better: with no dependency in the phase, or with too many to draw. */
export function layOut(sessions: { key: string; needs: string[] }[]): Layout | undefined {
  const keys = new Set(sessions.map(({ key }) => key))
  const pairs = sessions.flatMap(({ key, needs }) =>
    needs.filter((need) => need !== key && keys.has(need)).map((need) => [need, key] as const),
  )
  if (pairs.length === 0 || keys.size > MAX_NODES || pairs.length > MAX_EDGES) return undefined

  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>()
  graph.setGraph({ rankdir: 'LR', nodesep: 12, ranksep: 40, edgesep: 8, marginx: 4, marginy: 4 })
  for (const key of keys) graph.setNode(key, { ...NODE })
  for (const [from, to] of pairs) graph.setEdge(from, to, {})
  layout(graph)

  function at(key: string, dx: number, dy = 0): Point {
    const { x = 0, y = 0 } = graph.node(key)
    return { x: x + dx, y: y + dy }
  }
  const half = NODE.width / 2
  /** An edge that passes a column runs level through it, so that it crosses no session. */
  const bends = (from: string, to: string) =>
    (graph.edge(from, to).points ?? [])
      .slice(1, -1)
      .filter((_, index) => index % 2 === 1)
      .flatMap(({ x, y }) => [-half, half].map((dx) => ({ x: x + dx, y })))
  const { width = 0, height = 0 } = graph.graph()
  if (Math.max(width, height) > MAX_EXTENT) return undefined
  return {
    ...{ width, height },
    corners: new Map([...keys].map((key) => [key, at(key, -half, -NODE.height / 2)])),
    edges: pairs.map(([from, to]) => curveThrough([at(from, half), ...bends(from, to), at(to, -half)])),
  }
}
