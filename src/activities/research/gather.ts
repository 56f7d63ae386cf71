import { SourceCache, type Gathered } from '../../adapters/research/sources/cache.js'
import { researchData } from '../../adapters/research/data.js'
import type { Step } from '../step/context.js'

const sourceCache = (step: Step): SourceCache => new SourceCache(researchData(step.store, step.uid), step)

/** Read from the store. As an activity input, a long list of URLs would be repeated throughout the history. */
const readSourceConfig = (step: Step) => researchData(step.store, step.uid).sources.require()

export async function searchWeb({ query }: { query: string }, step: Step): Promise<{ urls: string[] }> {
  const { searchOnce } = await import('../../adapters/research/sources/web/search.js')
  return { urls: await searchOnce(query, await readSourceConfig(step), sourceCache(step)) }
}

export async function fetchPage({ url }: { url: string }, step: Step): Promise<Gathered> {
  const pages = await import('../../adapters/research/sources/web/pages.js')
  return pages.fetchPage(url, await readSourceConfig(step), sourceCache(step))
}

export async function fetchApi(input: { url: string; query?: string }, step: Step): Promise<Gathered> {
  const api = await import('../../adapters/research/sources/web/api.js')
  return api.fetchApi({ ...input, sources: await readSourceConfig(step) }, sourceCache(step))
}

export async function describeDatabase(
  { database }: { database: string },
  step: Step,
): Promise<{ schema: string; tables: string[] }> {
  const databases = await import('../../adapters/research/sources/database/index.js')
  return databases.describeDatabase(database, step)
}

export async function queryDatabase(
  { database, sql }: { database: string; sql: string },
  step: Step,
): Promise<Gathered> {
  const databases = await import('../../adapters/research/sources/database/index.js')
  return databases.queryDatabase(database, sql, sourceCache(step))
}
