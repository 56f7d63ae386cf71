/** Plans tasks by rules: the whole plan when there is no model, and whatever a model's plan lacks. */
import { oneLine } from '../../text.js'
import { dataSources, type OpenQuestion, type RoundContext } from './open-questions.js'
import type { QueryLog } from './queries.js'
import { flaggedItems } from '../brief/scope.js'
import type { TaskDraft, ResearchTask } from '../task.js'

type Approach = Pick<ResearchTask, 'kind' | 'source'>

/** The kinds of task and source that suit an item, best first. Untried ones come before those of earlier rounds. */
function approachesTo({ item }: OpenQuestion, { sources, round, earlier = [] }: RoundContext): Approach[] {
  const data = dataSources(sources).map((source): Approach => ({ kind: 'data', source }))
  const hasText = data.some(({ source }) => source === 'web_search')
  const isTried = ({ kind, source }: Approach) =>
    earlier.some((task) => task.scope_item_id === item.id && task.kind === kind && task.source === source)

  const approaches: Approach[] = []
  if (hasText && item.type !== 'data')
    approaches.push({ kind: item.type === 'both' ? 'research' : item.type })
  if (!hasText || item.type === 'data' || item.type === 'both') approaches.push(...data)
  else if (round > 1) approaches.push(...data.filter(({ source }) => source !== 'web_search'))
  return approaches.sort((a, b) => Number(isTried(a)) - Number(isTried(b)))
}

function split<Item>(items: Item[], parts: number): Item[][] {
  const edge = (part: number) => Math.ceil((part * items.length) / parts)
  return Array.from({ length: parts }, (_, part) => items.slice(edge(part), edge(part + 1)))
}

/** The description is made of the brief's own words, and so is in its language. */
function draftTask(
  { item }: OpenQuestion,
  context: RoundContext,
  approach: Approach,
  questions: string[],
  queries: string[],
): TaskDraft[] {
  if (queries.length === 0) return []
  const isNew = context.round === 1 && flaggedItems(context.brief).length > 0
  const subject = [...new Set([item.topic, queries.slice(0, questions.length).join(' / ')])].join(': ')
  const sourceSuffix = approach.source
    ? ` (${approach.source === 'web_search' ? 'data' : approach.source})`
    : ''
  return [
    {
      ...approach,
      scope_item_id: item.id,
      description: `${isNew ? 'NEW: ' : ''}${oneLine(subject, 400)}${sourceSuffix}`,
      priority: item.priority,
      questions,
      search_queries: queries,
    },
  ]
}

/** Divides an item's missing questions among as many tasks as its quota allows. */
export function ruleTasks(open: OpenQuestion, context: RoundContext, log: QueryLog): TaskDraft[] {
  const { missing, quota } = open
  const approaches = approachesTo(open, context).slice(0, quota)
  const groups = split(missing, Math.min(missing.length, Math.floor(quota / approaches.length)))
  return groups.flatMap((questions) =>
    dataSources(context.sources).flatMap((source) => {
      // A data task and a research task read the same pages for different things, so they share queries.
      const forSource = approaches.filter((approach) => (approach.source ?? 'web_search') === source)
      if (forSource.length === 0) return []
      const queries = log.take(questions, source)
      // Add a query with the goal's words, since a question seldom states its context and a search engine
      // does not see the brief.
      if (source === 'web_search' && context.sources.search && context.round === 1)
        queries.push(...log.take(questions))
      return forSource.flatMap((approach) => draftTask(open, context, approach, questions, queries))
    }),
  )
}

/** One more task for all of an item's missing questions, if there is a search left to try. */
export function extraTask(open: OpenQuestion, context: RoundContext, log: QueryLog): TaskDraft | undefined {
  for (const approach of approachesTo(open, context)) {
    const [task] = draftTask(open, context, approach, open.missing, log.take(open.missing, approach.source))
    if (task) return task
  }
  return undefined
}
