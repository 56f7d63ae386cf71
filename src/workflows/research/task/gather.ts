import type { TaskAssignment } from '../../../domain/research/assignment.js'
import type { Gap, GuessedEncoding, SourceConfig } from '../../../domain/research/sources.js'
import { count } from '../../../domain/text.js'
import type { Run } from '../../run/run.js'
import { sourceStep } from '../source-step.js'

const MAX_SEARCHES = 4
const MAX_TABLES = 50

export type Fetched = { sourceId: string; guessed?: GuessedEncoding } | { gap: Gap }

async function fromWeb(run: Run, queries: string[]): Promise<Fetched[]> {
  const requested = new Set<string>()
  const searches = queries.map(async (query): Promise<Fetched[]> => {
    const found = await sourceStep(run, 'search', query, (steps) => steps.searchWeb({ query }))
    if ('gap' in found) return [found]
    if (found.urls.length === 0)
      return [{ gap: { kind: 'empty', what: 'search', subject: query, reason: 'The search found nothing.' } }]
    const urls = found.urls.filter((url) => !requested.has(url))
    for (const url of urls) requested.add(url)
    return Promise.all(urls.map((url) => sourceStep(run, 'fetch', url, (steps) => steps.fetchPage({ url }))))
  })
  return (await Promise.all(searches)).flat()
}

interface OpenDatabase {
  database: string
  index: number
  schema: string
  tables: string[]
  query: (sql: string) => Promise<Fetched>
}
export type QueryDatabase = (database: OpenDatabase) => Promise<Fetched[]>

/** With no model to write a query, the first rows of the tables are read. */
export const readFirstRows: QueryDatabase = async ({ database, tables, query }) => {
  const read = await Promise.all(tables.slice(0, MAX_TABLES).map((table) => query(`SELECT * FROM ${table}`)))
  if (tables.length <= MAX_TABLES) return read
  const reason = `With no model, only the first ${MAX_TABLES} of its ${count(tables.length, 'table')} are read.`
  return [...read, { gap: { kind: 'skipped', what: 'query', subject: database, reason } }]
}

async function fromDatabase(
  run: Run,
  database: string,
  index: number,
  read: QueryDatabase,
): Promise<Fetched[]> {
  const described = await sourceStep(run, 'query', database, (steps) => steps.describeDatabase({ database }))
  if ('gap' in described) return [described]
  const query = (sql: string) =>
    sourceStep(run, 'query', database, (steps) => steps.queryDatabase({ database, sql }))
  return read({ ...described, database, index, query })
}

/** Queries all remote sources concurrently, and adds those that gave nothing to `gaps`. */
export async function gather(
  run: Run,
  assignment: TaskAssignment,
  sources: SourceConfig,
  gaps: Gap[],
  queryDatabase: QueryDatabase,
): Promise<{ pageIds: string[]; answerIds: string[]; guessed: GuessedEncoding[] }> {
  const { search_queries, questions } = assignment.task
  const queries = [...new Set(search_queries.length > 0 ? search_queries : questions)].slice(0, MAX_SEARCHES)
  const guessed: GuessedEncoding[] = []
  const idsOf = async (fetching: Promise<Fetched[]>) => {
    const fetched = await fetching
    gaps.push(...fetched.flatMap((result) => ('gap' in result ? [result.gap] : [])))
    guessed.push(...fetched.flatMap((result) => ('gap' in result ? [] : (result.guessed ?? []))))
    return fetched.flatMap((result) => ('gap' in result ? [] : [result.sourceId]))
  }
  const fromApi = (url: string) =>
    sourceStep(run, 'fetch', url, (steps) => steps.fetchApi({ url, query: queries[0] }))

  const [pageIds, ...answerIds] = await Promise.all([
    idsOf(fromWeb(run, sources.search ? queries : [])),
    idsOf(Promise.all(sources.apis.map(fromApi))),
    ...sources.databases.map((database, index) => idsOf(fromDatabase(run, database, index, queryDatabase))),
  ])
  return { pageIds, answerIds: [...new Set(answerIds.flat())], guessed }
}
