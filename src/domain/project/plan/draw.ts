import { graphOf, type PlanNode } from './graph.js'
import { asCell } from './markdown.js'
import type { ProjectPlan, SessionStatus } from './model.js'
import { isFinished } from './statuses.js'

const LINE_WIDTH = 100
const MAX_LISTED_DEPENDENCIES = 5

const STATUS_COLORS: Partial<Record<SessionStatus, string>> = {
  in_progress: '#bfdbfe',
  completed: '#bbf7d0',
  partial: '#fde68a',
  blocked: '#fecaca',
  waiting: '#e9d5ff',
  skipped: '#e5e7eb',
}

/** Arrows run from prerequisite to dependant. It shows no status, so it stays true as work goes on. */
export function graphText(plan: ProjectPlan): string {
  const { nodes, sorted } = graphOf(plan)
  const title = ({ key, session }: PlanNode) => (session ? key : `${key} (all)`)
  const targets = ({ dependants }: PlanNode) => dependants.filter(({ session }) => session)
  const drawn = new Set<PlanNode>()

  /** Extends a line along a chain with no branches, for as long as it fits. */
  function extendChain(line: string, from: PlanNode): string {
    const [next, other] = targets(from)
    if (!next || other || from.needs.length > 1 || drawn.has(from)) return line
    const longer = `${line} ──> ${title(next)}`
    if (longer.length > LINE_WIDTH) return line
    drawn.add(from)
    return extendChain(longer, next)
  }

  function draw(node: PlanNode): string[] {
    if (drawn.has(node)) return []
    drawn.add(node)
    const head = title(node)
    const next = targets(node)
    if (next.length === 0) return node.session && node.needs.length === 0 ? [head] : []
    const indent = ' '.repeat(Math.min(head.length, LINE_WIDTH) + 3)
    return next.map((target, index) => {
      const branch =
        index === 0
          ? `${head} ──${next.length > 1 ? '┬──' : ''}`
          : `${indent}${index < next.length - 1 ? '├' : '└'}──`
      return extendChain(`${branch}> ${title(target)}`, target)
    })
  }
  return [...sorted, ...nodes].flatMap(draw).join('\n')
}

export function graphMermaid(plan: ProjectPlan): string {
  const { nodes } = graphOf(plan)
  const ids = new Map(nodes.map((node, index) => [node, `n${index}`]))
  const id = (node: PlanNode) => ids.get(node) ?? ''
  const label = (text: string) =>
    `["${text.replace(/["#&<>`%]/g, (character) => `#${character.charCodeAt(0)};`)}"]`
  const titles = plan.phases.map(({ id, name }) => `Phase ${id}${name && `: ${name}`}`)

  const boxes = nodes
    .filter(({ session }) => !session)
    .flatMap((phase, index) => [
      `  subgraph ${id(phase)}${label(titles[index] ?? phase.key)}`,
      ...phase.needs.map((node) => {
        const { name = '', status = 'pending' } = node.session ?? {}
        return `    ${id(node)}${label(name)}${status in STATUS_COLORS ? `:::${status}` : ''}`
      }),
      '  end',
    ])
  const arrows = nodes.flatMap((node) =>
    node.session ? node.needs.map((need) => `  ${id(need)} --> ${id(node)}`) : [],
  )
  const used = new Set<string>(plan.sessions.map(({ status }) => status))
  const styles = Object.entries(STATUS_COLORS)
    .filter(([status]) => used.has(status))
    .map(([status, fill]) => `  classDef ${status} fill:${fill},color:#000`)
  return ['flowchart LR', ...boxes, ...arrows, ...styles].join('\n')
}

/** A Markdown table of at most `maxChars`. If rows must be dropped, finished sessions go first, then pending ones. */
export function planTable(plan: ProjectPlan, maxChars: number): string {
  const { byKey } = graphOf(plan)
  const header = '| Phase | Session | Status | Depends On |\n|---|---|---|---|'
  const footer = (omitted: number) => (omitted > 0 ? `\n\n… and ${omitted} more` : '')
  const rank = (session: { status: SessionStatus }) =>
    isFinished(session) ? 2 : session.status === 'pending' ? 1 : 0

  let charsLeft = maxChars - header.length - footer(plan.sessions.length).length
  const rows: { line: number; text: string }[] = []
  for (const { phase, name, status, needs, line } of plan.sessions.toSorted((a, b) => rank(a) - rank(b))) {
    const listed = needs.slice(0, MAX_LISTED_DEPENDENCIES).map((key) => byKey.get(key)?.label ?? key)
    if (needs.length > MAX_LISTED_DEPENDENCIES) listed.push(`${needs.length - MAX_LISTED_DEPENDENCIES} more`)
    const text = `\n| ${[phase, name, status, listed.join(', ') || 'none'].map(asCell).join(' | ')} |`
    charsLeft -= text.length
    if (charsLeft < 0) break
    rows.push({ line, text })
  }
  const body = rows.sort((a, b) => a.line - b.line).map(({ text }) => text)
  return header + body.join('') + footer(plan.sessions.length - rows.length)
}
