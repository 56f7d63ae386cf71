/** What a round may plan: for which questions, how many tasks, and at which sources. */
import type { Brief, Priority, ScopeItem } from '../brief/index.js'
import type { Coverage } from '../coverage.js'
import { DEPTH_SETTINGS, type Depth } from '../depth.js'
import { chosenItems } from '../brief/scope.js'
import type { TaskRecord } from '../ledger/index.js'
import type { SourceConfig } from '../sources.js'
import type { DataSource, ResearchTask } from '../task.js'

export interface RoundContext {
  brief: Brief
  depth: Depth
  /** From 1 in each pass. */
  round: number
  sources: SourceConfig
  /** Coverage after the previous round. Round 1 ignores it, so a continuation is planned however high coverage is. */
  coverage?: Coverage
  /** The tasks of this pass's earlier rounds, which are not repeated. */
  earlier?: readonly ResearchTask[]
  /** The ids of earlier passes' tasks, failed ones too, which are not reused. */
  usedIds?: readonly string[]
  /** Every task of every pass, with what came of it. */
  work?: readonly TaskRecord[]
}

export interface OpenQuestion {
  item: ScopeItem
  missing: string[]
  /** The maximum number of tasks for the item. */
  quota: number
}

const WEIGHTS: Record<Priority, number> = { high: 3, medium: 2, low: 1 }

/**
 * The items with unanswered questions, highest priority first. Each gets one task, and the remaining tasks
 * are divided by priority.
 */
export function openQuestionsOf({ brief, depth, round, coverage }: RoundContext): OpenQuestion[] {
  const chosen = chosenItems(brief, depth)
  const measured = new Map(round > 1 ? Object.entries(coverage?.by_scope ?? {}) : [])
  const openItems = chosen
    .map((item) => {
      const covered = new Set(measured.get(item.id)?.covered_aspects)
      return { item, missing: item.questions.filter((question) => !covered.has(question)), quota: 1 }
    })
    .filter(({ missing }) => missing.length > 0)

  const shareOfNext = ({ item, quota }: OpenQuestion) => WEIGHTS[item.priority] / (quota + 1)
  const spare = (DEPTH_SETTINGS[depth].tasks_per_scope - 1) * openItems.length
  for (let assigned = 0; assigned < spare; assigned++)
    openItems.reduce((best, next) => (shareOfNext(next) > shareOfNext(best) ? next : best)).quota++
  return openItems
}

/** The sources that a data task may name, structured ones first. */
export function dataSources({ databases, apis, search, paths, urls }: SourceConfig): DataSource[] {
  const sources: DataSource[] = []
  if (databases.length > 0) sources.push('database')
  if (apis.length > 0) sources.push('api')
  if (search !== undefined || paths.length + urls.length > 0 || sources.length === 0)
    sources.push('web_search')
  return sources
}
