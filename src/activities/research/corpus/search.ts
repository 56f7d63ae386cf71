import { setImmediate } from 'node:timers/promises'
import { researchData } from '../../../adapters/research/data.js'
import { extractAnswer } from '../../../domain/research/evidence/answers.js'
import { relevance, type RankedPassage } from '../../../domain/research/evidence/fit.js'
import { makeFinding } from '../../../domain/research/evidence/citations.js'
import { figureOf } from '../../../domain/research/evidence/rows.js'
import { search } from '../../../domain/research/evidence/search.js'
import type { Finding } from '../../../domain/research/findings.js'
import type { ResearchTask } from '../../../domain/research/task.js'
import type { Step } from '../../step/context.js'
import { indexLocalCorpus, indexFetched } from './cache.js'

export interface Passage {
  sourceId: string
  title: string
  /** The offset of `text` in its document. */
  start: number
  text: string
  score: number
}

interface SearchScope {
  corpus?: string
  sourceIds: string[]
}

export interface RetrieveInput extends SearchScope {
  queries: string[]
  limit: number
  /** Passages that contain the quote of one of these findings are left out. */
  exclude?: Finding[]
}

export interface AnswersInput extends SearchScope {
  task: ResearchTask
  topic: string
  language: string
  round: number
}

type RunStore = Pick<Step, 'store' | 'uid'>

/** Passages read for each question, times the round's number. Later rounds read more, with the same threshold. */
const CANDIDATES_PER_ROUND = 30

async function openSearch({ store, uid }: RunStore, { corpus, sourceIds }: SearchScope) {
  const data = researchData(store, uid)
  const local = corpus === undefined ? undefined : await indexLocalCorpus(data, corpus)
  const fetched = await indexFetched(
    data,
    [...new Set(sourceIds)].filter((id) => !local?.has(id)),
  )
  const indexes = local ? [local.index, fetched.index] : [fetched.index]
  return async (query: string, limit: number, language?: string) => {
    await setImmediate()
    const { concepts, hits } = search(indexes, query, limit, language)
    const candidates: RankedPassage[] = []
    for (const hit of hits) {
      const { sourceId } = hit.passage
      candidates.push({ ...hit, document: await (local?.has(sourceId) ? local : fetched).read(sourceId) })
    }
    return { concepts, candidates }
  }
}

const asPassage = ({ document, passage, score }: RankedPassage): Passage => ({
  sourceId: document.id,
  title: [...new Set([document.title, ...passage.headings.slice(-1)])].join(': '),
  start: passage.start,
  text: document.text.slice(passage.start, passage.end),
  score,
})

export async function retrieve(run: RunStore, input: RetrieveInput): Promise<Passage[]> {
  const { queries, limit, exclude = [] } = input
  const find = await openSearch(run, input)
  const isNew = ({ sourceId, text }: Passage) =>
    !exclude.some(({ source_id, quote }) => source_id === sourceId && text.includes(quote))
  const ranked: { passage: Passage; rank: number }[] = []
  for (const query of new Set(queries)) {
    const { candidates } = await find(query, limit + exclude.length)
    ranked.push(
      ...candidates
        .map(asPassage)
        .filter(isNew)
        .map((passage, rank) => ({ passage, rank })),
    )
  }
  // Interleave the queries' results, so that a query with rare words does not crowd out the others.
  const byText = new Map<string, Passage>()
  for (const { passage } of ranked.sort((one, other) => one.rank - other.rank))
    if (!byText.has(passage.text)) byText.set(passage.text, passage)
  return [...byText.values()].slice(0, limit)
}

export async function quoteAnswers(run: RunStore, input: AnswersInput): Promise<Finding[]> {
  const { task, language, round } = input
  const find = await openSearch(run, input)
  const findings: Finding[] = []
  for (const question of task.questions) {
    const { concepts, candidates } = await find(question, CANDIDATES_PER_ROUND * Math.max(1, round), language)
    for (const { document, start, end } of extractAnswer(question, concepts, candidates)) {
      const quote = document.text.slice(start, end)
      const id = `${task.id}.${findings.length + 1}`
      const claim = quote.replace(/\s+/g, ' ')
      const finding = makeFinding({ id, task, question, claim, quote, document, near: start })
      const figure = task.kind === 'data' && figureOf(quote, (label) => relevance(concepts, label), language)
      if (finding) findings.push(figure ? { ...finding, figure } : finding)
    }
  }
  return findings
}
