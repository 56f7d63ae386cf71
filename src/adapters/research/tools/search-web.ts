import { StepError } from '../../../domain/errors.js'
import { addOnce } from '../../../domain/research/investigation/log.js'
import type { SourceConfig } from '../../../domain/research/sources.js'
import { paragraphs } from '../../../domain/text.js'
import type { Gathered, SourceCache } from '../sources/cache.js'
import { searchWords } from './search.js'
import { defineResearchTool, failure, success, summaryOf } from './tool.js'

async function fromWeb(query: string, sources: SourceConfig, cache: SourceCache): Promise<Gathered[]> {
  const [{ searchOnce }, { fetchPage }] = await Promise.all([
    import('../sources/web/search.js'),
    import('../sources/web/pages.js'),
  ])
  try {
    const urls = await searchOnce(query, sources, cache)
    if (urls.length === 0)
      return [{ gap: { kind: 'empty', what: 'search', subject: query, reason: 'The search found nothing.' } }]
    return await Promise.all(urls.map((url) => fetchPage(url, sources, cache)))
  } catch (error) {
    if (!(error instanceof StepError && error.reason === 'search')) throw error
    return [
      { gap: { kind: 'failed', what: 'search', subject: query, reason: cache.step.redact(error.message) } },
    ]
  }
}

export const searchWebTool = defineResearchTool({
  name: '__search_web__',
  description:
    'Search the web and the APIs, and get the best passages of what is found. The words are sent to those services: put nothing private in them.',
  parameters: searchWords,
  needs: 'searchesWeb',
  summarize: summaryOf('search the web', 'query'),
  async run({ query }, investigation) {
    const { cache, data, log } = investigation
    const { fetchApi } = await import('../sources/web/api.js')
    const sources = await data.sources.require()
    addOnce(log.searches, query)
    const results = [
      ...(sources.search ? await fromWeb(query, sources, cache) : []),
      ...(await Promise.all(sources.apis.map((url) => fetchApi({ url, query, sources }, cache)))),
    ]
    const ids = await investigation.take(results)
    const failures = results
      .flatMap((result) => ('gap' in result ? [`${result.gap.subject}: ${result.gap.reason}`] : []))
      .join('\n')
    if (ids.length === 0) return failure(failures)

    const matching = await investigation.search([query], { only: ids, spreadsSources: true })
    // A page that shares no word with the search may still be the right one.
    const others = await Promise.all(
      ids
        .filter((id) => !matching.some(({ sourceId }) => sourceId === id))
        .map((id) => investigation.library.document(id)),
    )
    const starts = others.map((document) => investigation.stretchAt(document, 0, { share: 0.25 }))
    return success(
      paragraphs(
        await investigation.show([
          ...matching.slice(0, ids.length),
          ...starts,
          ...matching.slice(ids.length),
        ]),
        failures,
      ),
    )
  },
})
