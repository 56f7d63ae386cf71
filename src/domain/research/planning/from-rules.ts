/** Tasks made by rule: the whole plan when there is no model, and whatever a model's plan lacks. */
import { oneLine } from '../../text.js'
import { dataSources, type OpenQuestion, type Planning } from './open-questions.js'
import type { QueryLog } from './queries.js'
import { flaggedItems } from '../brief/scope.js'
import type { Draft, ResearchTask } from '../task.js'

type Approach = Pick<ResearchTask, 'kind' | 'source'>

/** How to go about an item, best first. A later round begins with what has not been tried. */
function approachesTo({ item }: OpenQuestion, { sources, round, earlier = [] }: Planning): Approach[] {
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
function draft(
  { item }: OpenQuestion,
  planning: Planning,
  approach: Approach,
  questions: string[],
  queries: string[],
): Draft[] {
  if (queries.length === 0) return []
  const isNew = planning.round === 1 && flaggedItems(planning.brief).length > 0
  const subject = [...new Set([item.topic, queries.slice(0, questions.length).join(' / ')])].join(': ')
  const place = approach.source ? ` (${approach.source === 'web_search' ? 'data' : approach.source})` : ''
  return [
    {
      ...approach,
      scope_item_id: item.id,
      description: `${isNew ? 'NEW: ' : ''}${oneLine(subject, 400)}${place}`,
      priority: item.priority,
      questions,
      search_queries: queries,
    },
  ]
}

/** Shares out an item's missing questions among as many tasks as its quota allows. */
export function ruleTasks(opening: OpenQuestion, planning: Planning, log: QueryLog): Draft[] {
  const { missing, quota } = opening
  const approaches = approachesTo(opening, planning).slice(0, quota)
  const groups = split(missing, Math.min(missing.length, Math.floor(quota / approaches.length)))
  return groups.flatMap((questions) =>
    dataSources(planning.sources).flatMap((source) => {
      // A data task and a research task read the same pages for different things, so they share queries.
      const here = approaches.filter((approach) => (approach.source ?? 'web_search') === source)
      if (here.length === 0) return []
      const queries = log.take(questions, source)
      // A question seldom names its setting, and a search engine knows nothing of the brief.
      if (source === 'web_search' && planning.sources.search && planning.round === 1)
        queries.push(...log.take(questions))
      return here.flatMap((approach) => draft(opening, planning, approach, questions, queries))
    }),
  )
}

/** One more task for all of an item's missing questions, if there is a search left to try. */
export function extraTask(opening: OpenQuestion, planning: Planning, log: QueryLog): Draft | undefined {
  for (const approach of approachesTo(opening, planning)) {
    const [task] = draft(
      opening,
      planning,
      approach,
      opening.missing,
      log.take(opening.missing, approach.source),
    )
    if (task) return task
  }
  return undefined
}
