import { z } from 'zod'
import { constantProblem, namesIn } from '../../../domain/research/claims/sql.js'
import { addOnce } from '../../../domain/research/investigation/log.js'
import { count, oneLine, paragraphs } from '../../../domain/text.js'
import type { Gathered } from '../sources/cache.js'
import type { Investigation } from './investigation.js'
import { defineResearchTool, failure, success, summaryOf } from './tool.js'

async function runQuery(
  sql: string,
  number: number | undefined,
  { library, data, cache }: Investigation,
): Promise<Gathered | undefined> {
  const { queryDatabase, queryTables } = await import('../sources/database/index.js')
  const { databases } = await data.sources.require()
  const named = namesIn(sql)
  const [table, ...others] = library.tables.filter(({ name }) => named.has(name))
  const database = databases[(number ?? (table || databases.length > 1 ? 0 : 1)) - 1]
  if (database !== undefined) return queryDatabase(database, sql, cache)
  return table && queryTables([table, ...others], sql, cache)
}

export const queryTool = defineResearchTool({
  name: '__query__',
  description:
    "Run one read-only SQL SELECT on the sources' tables, in SQLite unless a table says otherwise. The result is a passage whose rows you can quote. Select every column that your claim names, and round there: a value that you write into the query is no evidence.",
  parameters: z.object({
    sql: z.string().min(1).max(4000),
    database: z.int().nullish().describe('Its number, for a table that is in a database'),
  }),
  needs: 'hasTables',
  needsHost: ({ hasDatabases }) => hasDatabases === true,
  summarize: summaryOf('query', 'sql'),
  async run({ sql, database }, investigation) {
    addOnce(investigation.log.searches, oneLine(sql, 300))
    const problem = constantProblem(sql)
    if (problem) return failure(problem)
    const result = await runQuery(sql, database ?? undefined, investigation)
    if (!result)
      return failure(
        'The query names no table of the sources, or needs the number of its database. List the tables with __tables__.',
      )
    if ('gap' in result) return { text: result.gap.reason, isError: result.gap.kind !== 'empty' }
    const document = await investigation.library.document(result.sourceId)
    const passage = investigation.stretchAt(document, 0)
    const rest = `Not all of its ${count(document.marks.length, 'row')} are shown. Narrow the query, or read on.`
    return success(
      paragraphs(await investigation.show([passage]), passage.end < document.text.length && rest),
    )
  },
})
