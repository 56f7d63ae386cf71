/** BM25 over passages, where all the forms of a word count as one term. */
import { conceptsOf, type Concept } from './concepts.js'
import type { IndexedPassage, PassageIndex } from './passage-index.js'

export interface WeightedConcept extends Concept {
  weight: number
  /** The ids of the sources that contain it. */
  sources: Set<string>
  /** How many passages contain it. */
  passages: number
}

interface Ranking {
  concepts: WeightedConcept[]
  /** How many passages were searched. */
  passages: number
  /** The best first. */
  hits: { passage: IndexedPassage; score: number }[]
}

const BM25_K1 = 1.2
const BM25_B = 0.35
/** Pseudo-counts that smooth the inverse document frequency, which is unreliable in a few short files. */
const PRIOR = { passages: 30, matching: 2 }
const NAME_WEIGHT = 1.5
const POINTER_WEIGHT = 0.3

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0)

function countsOf({ forms }: Concept, indexes: PassageIndex[]): Map<IndexedPassage, number> {
  const counts = new Map<IndexedPassage, number>()
  for (const index of indexes)
    for (const [term, confidence] of forms)
      for (const [passage, count] of index.occurrences(term))
        counts.set(passage, (counts.get(passage) ?? 0) + count * confidence)
  return counts
}

export function search(indexes: PassageIndex[], query: string, limit: number, language?: string): Ranking {
  const passages = sum(indexes.map((index) => index.passages.length))
  const meanLength = sum(indexes.map((index) => index.totalLength)) / passages
  const scores = new Map<IndexedPassage, number>()
  const concepts = conceptsOf(query, indexes, language).map((concept) => {
    const counts = countsOf(concept, indexes)
    const idf = Math.log((passages + PRIOR.passages) / (counts.size + PRIOR.matching))
    const weight = concept.share * idf * (concept.isName ? NAME_WEIGHT : 1)
    const sources = new Set<string>()
    for (const [passage, count] of counts) {
      sources.add(passage.sourceId)
      const damping = BM25_K1 * (1 - BM25_B + (BM25_B * passage.length) / meanLength)
      scores.set(passage, (scores.get(passage) ?? 0) + (weight * count) / (count + damping))
    }
    return { ...concept, weight, sources, passages: counts.size }
  })
  const hits = Array.from(scores, ([passage, score]) => ({
    passage,
    score: passage.isPointer ? score * POINTER_WEIGHT : score,
  }))
  // Copies of one passage, as in several editions of a manual, would crowd out all others.
  const distinct = new Map<string, (typeof hits)[number]>()
  for (const hit of hits.sort((one, other) => other.score - one.score)) {
    const key = `${hit.passage.fingerprint} ${hit.passage.end - hit.passage.start}`
    if (!distinct.has(key)) distinct.set(key, hit)
    if (distinct.size === limit) break
  }
  return { concepts, passages, hits: [...distinct.values()] }
}
