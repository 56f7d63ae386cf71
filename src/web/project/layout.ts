/** Places the sessions of one phase as a graph, from left to right. */
import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from '@dagrejs/dagre'

export const NODE = { width: 196, height: 54 }
/** Leaves room for a focus ring. */
const MARGIN = 4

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
  graph.setGraph({ rankdir: 'LR', nodesep: 12, ranksep: 44, edgesep: 8, marginx: MARGIN })
  for (const key of keys) graph.setNode(key, { ...NODE })
  for (const [from, to] of pairs) graph.setEdge(from, to, {})
  layout(graph)

  // The height that dagre gives leaves out an edge that passes above or below all sessions.
  const levels = [
    ...[...keys].flatMap((key) => [-0.5, 0.5].map((side) => (graph.node(key).y ?? 0) + side * NODE.height)),
    ...pairs.flatMap(([from, to]) => graph.edge(from, to).points ?? []).map(({ y }) => y),
  ]
  const top = Math.min(...levels) - MARGIN
  const [width, height] = [graph.graph().width ?? 0, Math.max(...levels) + MARGIN - top]
  if (Math.max(width, height) > MAX_EXTENT) return undefined

  const moved = ({ x = 0, y = 0 }: Partial<Point>, dx: number, dy = 0) => ({ x: x + dx, y: y + dy - top })
  const half = NODE.width / 2
  /** Every second point lies in a column that the edge passes. It runs level there, and so crosses no session. */
  const bends = (from: string, to: string) =>
    (graph.edge(from, to).points ?? [])
      .slice(1, -1)
      .filter((_, index) => index % 2 === 1)
      .flatMap((point) => [moved(point, -half), moved(point, half)])
  return {
    ...{ width, height },
    corners: new Map([...keys].map((key) => [key, moved(graph.node(key), -half, -NODE.height / 2)])),
    edges: pairs.map(([from, to]) =>
      curveThrough([moved(graph.node(from), half), ...bends(from, to), moved(graph.node(to), -half)]),
    ),
  }
}
