import type { TaskAssignment } from '../../../domain/research/extraction/assignment.js'
import type { Gap, GuessedEncoding, SourceConfig } from '../../../domain/research/sources.js'
import { count, oneLine } from '../../../domain/text.js'
import type { Run } from '../../run/run.js'
import { sourceStep } from '../source-step.js'
import { proposeForTask } from './model.js'

const MAX_SEARCHES = 4
const MAX_TABLES = 50

type Fetched = { sourceId: string; guessed?: GuessedEncoding } | { gap: Gap }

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

async function fromDatabase(
  run: Run,
  assignment: TaskAssignment,
  database: string,
  index: number,
): Promise<Fetched[]> {
  const described = await sourceStep(run, 'query', database, (steps) => steps.describeDatabase({ database }))
  if ('gap' in described) return [described]
  const { schema, tables } = described
  const query = (sql: string) =>
    sourceStep(run, 'query', database, (steps) => steps.queryDatabase({ database, sql }))

  if (run.settings.model === undefined) {
    const read = await Promise.all(
      tables.slice(0, MAX_TABLES).map((table) => query(`SELECT * FROM ${table}`)),
    )
    if (tables.length <= MAX_TABLES) return read
    const reason = `With no model, only the first ${MAX_TABLES} of its ${count(tables.length, 'table')} are read.`
    return [...read, { gap: { kind: 'skipped', what: 'query', subject: database, reason } }]
  }

  const names = { what: `query for task ${assignment.task.id}`, summary: 'write a query' }
  const { value } = await proposeForTask<Fetched[]>(run, names, async (steps, attempt) => {
    const { head, value, faults } = await steps.proposeQuery({
      assignment,
      database: index,
      schema,
      ...attempt,
    })
    if (!value) return { head, faults }
    if (value.sql.trim() === '') return { head, value: [], faults }
    const result = await query(value.sql)
    const error = 'gap' in result && result.gap.kind === 'failed' && result.gap.reason
    return { head, value: [result], faults: error ? [`${oneLine(value.sql, 500)} failed: ${error}`] : [] }
  })
  return value
}

/** Queries all remote sources concurrently, and adds those that gave nothing to `gaps`. */
export async function gather(
  run: Run,
  assignment: TaskAssignment,
  sources: SourceConfig,
  gaps: Gap[],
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
    ...sources.databases.map((database, index) => idsOf(fromDatabase(run, assignment, database, index))),
  ])
  return { pageIds, answerIds: [...new Set(answerIds.flat())], guessed }
}
