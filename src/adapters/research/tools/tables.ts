import { z } from 'zod'
import { count, paragraphs } from '../../../domain/text.js'
import type { Investigation } from './investigation.js'
import { defineResearchTool, success, summaryOf } from './tool.js'

/** The tables of the databases and the documents, those that share the most words with `words` first. */
export async function listTables(
  { library, setup }: Investigation,
  words: string,
  maxTokens: number,
  onlyData = false,
): Promise<string> {
  const [{ termsOf }, { block }] = await Promise.all([
    import('../../../domain/research/evidence/terms.js'),
    import('../../../domain/research/investigation/prompts.js'),
  ])
  const ofDatabases = setup.schemas.flatMap((schema, index) => {
    const [dialect = '', ...tables] = schema.split('\n')
    return tables.map((table) => `${table} In database ${index + 1}, which is ${dialect.slice(3)}.`)
  })
  const ofDocuments = library.tables
    .filter(({ isData }) => isData || !onlyData)
    .map(({ description, source }) => `${description} From ${source.name}.`)
  const wanted = new Set(termsOf(words).filter(({ length }) => length !== 2))
  const ranked = [...ofDatabases, ...ofDocuments]
    .map((line) => ({ line, shared: new Set(termsOf(line).filter((term) => wanted.has(term))).size }))
    .sort((one, other) => other.shared - one.shared)
  return ranked.length === 0
    ? ''
    : paragraphs(
        `__query__ can read ${count(ranked.length, 'table')}:\n${block(
          'tables',
          ranked.slice(0, 100).map(({ line }) => line),
          maxTokens,
        )}`,
      )
}

export const tablesTool = defineResearchTool({
  name: '__tables__',
  description: 'List the tables of the sources with their columns, those that match these words first.',
  parameters: z.object({ words: z.string().max(400) }),
  needs: 'hasTables',
  summarize: summaryOf('list tables', 'words'),
  run: async ({ words }, investigation) =>
    success(
      (await listTables(investigation, words, investigation.resultTokens)) || 'The sources have no tables.',
    ),
})
