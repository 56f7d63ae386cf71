import { setImmediate } from 'node:timers/promises'
import { researchData } from '../data.js'
import { extractAnswer } from '../../../domain/research/evidence/answers.js'
import { relevance, type RankedPassage } from '../../../domain/research/evidence/fit.js'
import { citeQuote, paragraphAround } from '../../../domain/research/evidence/citations.js'
import { figureOf } from '../../../domain/research/evidence/rows.js'
import { findQuote } from '../../../domain/research/evidence/quotes.js'
import { search } from '../../../domain/research/evidence/search.js'
import type { Finding } from '../../../domain/research/findings.js'
import { groupBy, interleave } from '../../../domain/research/report/aggregate.js'
import type { SourceDocument } from '../../../domain/research/sources.js'
import type { ResearchTask } from '../../../domain/research/task.js'
import type { Store } from '../../store/store.js'
import { indexLocalCorpus, indexFetched } from './cache.js'

interface Passage {
  sourceId: string
  title: string
  /** The offset of `text` in its document. */
  start: number
  text: string
  score: number
}

/** Every page that the run has fetched is searched too. */
interface SearchScope {
  corpus?: string
  /** Such as the results of a task's own queries. */
  sourceIds: string[]
  /** Searches these fetched documents, and nothing else. */
  only?: string[]
}

interface RetrieveInput extends SearchScope {
  queries: string[]
  limit: number
  /** Takes turns between the best passages and the best of each source, so that no one source fills the result. */
  spreadsSources?: boolean
}

interface AnswersInput extends SearchScope {
  task: ResearchTask
  topic: string
  language: string
  round: number
}

interface RunStore {
  store: Store
  uid: string
}

/** Passages read for each question, times the round's number. Later rounds read more, with the same threshold. */
const CANDIDATES_PER_ROUND = 30

const NEARBY_CHARS = 2000

async function openSearch({ store, uid }: RunStore, { corpus, sourceIds, only }: SearchScope) {
  const data = researchData(store, uid)
  const local = corpus === undefined || only ? undefined : await indexLocalCorpus(data, corpus)
  const ids = [...new Set(only ?? [...sourceIds, ...(await data.pageIds())])].filter((id) => !local?.has(id))
  const corpora = [...(local ? [local] : []), ...(await Promise.all(ids.map((id) => indexFetched(data, id))))]
  const indexes = corpora.map(({ index }) => index)
  const documents = new Map<string, SourceDocument>()
  return async (query: string, limit: number, language?: string) => {
    await setImmediate()
    const { concepts, passages, hits } = search(indexes, query, limit, language)
    const candidates: RankedPassage[] = []
    for (const hit of hits) {
      const { sourceId } = hit.passage
      const read = corpora.find(({ has }) => has(sourceId))?.read ?? data.readDocument
      const document = documents.get(sourceId) ?? (await read(sourceId))
      documents.set(sourceId, document)
      candidates.push({ ...hit, document })
    }
    return { concepts, passages, candidates }
  }
}

const asPassage = ({ document, passage, score }: RankedPassage): Passage => ({
  sourceId: document.id,
  title: [...new Set([document.title, ...passage.headings.slice(-1)])].join(': '),
  start: passage.start,
  text: document.text.slice(passage.start, passage.end),
  score,
})

/** The best passages for the queries, from the corpus and the fetched sources together. */
export async function retrieve(
  run: RunStore,
  { queries, limit, spreadsSources, ...scope }: RetrieveInput,
): Promise<Passage[]> {
  const find = await openSearch(run, scope)
  const results: Passage[][] = []
  for (const query of new Set(queries))
    results.push((await find(query, spreadsSources ? limit * 3 : limit)).candidates.map(asPassage))
  const ranked = groupBy(interleave(results), ({ text }) => text).flatMap((same) => same.slice(0, 1))
  const spread = spreadsSources ? interleave(groupBy(ranked, ({ sourceId }) => sourceId)) : []
  return [...new Set(interleave([spread, ranked]))].slice(0, limit)
}

/** Extracts findings without a model: for each of the task's questions, the sentences that match it, if any. */
export async function quoteAnswers(run: RunStore, input: AnswersInput): Promise<Finding[]> {
  const { task, language, round } = input
  const find = await openSearch(run, input)
  const findings: Finding[] = []
  for (const question of task.questions) {
    const { concepts, passages, candidates } = await find(
      question,
      CANDIDATES_PER_ROUND * Math.max(1, round),
      language,
    )
    for (const { document, passage, start, end } of extractAnswer(question, concepts, candidates, passages)) {
      const span = findQuote(document.text, document.text.slice(start, end), start)
      if (!span) continue
      const cited = citeQuote(document, span, passage)
      const rows = paragraphAround(document.text, {
        start: Math.max(0, start - NEARBY_CHARS),
        end: end + NEARBY_CHARS,
      })
      const nearby = document.text.slice(rows.start, rows.end)
      const figure =
        task.kind === 'data' && figureOf(cited.quote, (label) => relevance(concepts, label), language, nearby)
      findings.push({
        id: `${task.id}.${findings.length + 1}`,
        task_id: task.id,
        scope_item_id: task.scope_item_id,
        question,
        claim: cited.quote.replace(/\s+/g, ' '),
        ...cited,
        ...(figure && { figure }),
      })
    }
  }
  return findings
}
