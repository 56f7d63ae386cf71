/** Indexes live in the process: each is built once from the store, by whichever worker first needs it. */
import { setImmediate } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { ResearchData } from '../../../adapters/research/data.js'
import { PassageIndex } from '../../../domain/research/evidence/passage-index.js'
import type { SourceDocument } from '../../../domain/research/sources.js'

export interface IndexedCorpus {
  index: PassageIndex
  holds: (id: string) => boolean
  read: (id: string) => Promise<SourceDocument>
}

/** About 300 MB. An index that is larger than this is kept alone. */
const CACHED_TERMS = 20_000_000
const MAX_BLOCK_MS = 50

async function indexAll(documents: AsyncIterable<SourceDocument> | SourceDocument[]): Promise<PassageIndex> {
  const index = new PassageIndex()
  let pausedAt = performance.now()
  for await (const document of documents) {
    const passages = index.add(document)
    while (!passages.next().done) {
      if (performance.now() - pausedAt < MAX_BLOCK_MS) continue
      await setImmediate()
      pausedAt = performance.now()
    }
  }
  return index
}

const corpora = new LRUCache<string, IndexedCorpus, () => Promise<IndexedCorpus>>({
  maxSize: CACHED_TERMS,
  sizeCalculation: ({ index }) => Math.min(index.totalLength + 1, CACHED_TERMS),
  ignoreFetchAbort: true,
  fetchMethod: (_place, _stale, { context: build }) => build(),
})

/** Tasks that ask at the same moment wait for the same build. */
export function corpusShelf(data: ResearchData, corpus: string): Promise<IndexedCorpus> {
  async function build(): Promise<IndexedCorpus> {
    const { batches } = await data.corpus(corpus).require()
    const ids = new Set(batches.flatMap((batch) => batch.ids))
    async function* documents() {
      for (const batch of batches) yield* await data.readBatch(batch)
    }
    return {
      index: await indexAll(documents()),
      holds: (id) => ids.has(id),
      read: async (id) => (await data.readFrom(batches, id)) ?? data.readDocument(id),
    }
  }
  return corpora.forceFetch(data.locate(`corpora/${corpus}`), { context: build })
}

/** The few pages and tables that one task fetched. */
export async function fetchedShelf(data: ResearchData, ids: string[]): Promise<IndexedCorpus> {
  const documents = await Promise.all(ids.map(data.readDocument))
  return {
    index: await indexAll(documents),
    holds: (id) => ids.includes(id),
    read: async (id) => documents.find((document) => document.id === id) ?? data.readDocument(id),
  }
}
