/** Search indexes are cached in memory. Each worker builds one from the store when it first needs it. */
import { setImmediate } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { ResearchData } from '../data.js'
import { PassageIndex } from '../../../domain/research/evidence/passage-index.js'
import type { SourceDocument } from '../../../domain/research/sources.js'

interface IndexedCorpus {
  index: PassageIndex
  has: (id: string) => boolean
  read: (id: string) => Promise<SourceDocument>
}

/** About 300 MB. A larger index is still cached, but evicts all others. */
const MAX_CACHED_TERMS = 20_000_000
const MAX_BLOCK_MS = 50

async function indexAll(documents: AsyncIterable<SourceDocument> | SourceDocument[]): Promise<PassageIndex> {
  const index = new PassageIndex()
  let yieldedAt = performance.now()
  for await (const document of documents) {
    const passages = index.add(document)
    while (!passages.next().done) {
      if (performance.now() - yieldedAt < MAX_BLOCK_MS) continue
      await setImmediate()
      yieldedAt = performance.now()
    }
  }
  return index
}

const indexCache = (maxSize: number) =>
  new LRUCache<string, IndexedCorpus, () => Promise<IndexedCorpus>>({
    maxSize,
    sizeCalculation: ({ index }) => Math.min(index.totalLength + 1, maxSize),
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: build }) => build(),
  })
const corpora = indexCache(MAX_CACHED_TERMS)
/** Apart, so that pages never evict a large corpus. */
const pages = indexCache(MAX_CACHED_TERMS / 4)

/** Concurrent callers share one build. */
export function indexLocalCorpus(data: ResearchData, corpus: string): Promise<IndexedCorpus> {
  async function build(): Promise<IndexedCorpus> {
    const { batches } = await data.corpus(corpus).require()
    const ids = new Set(batches.flatMap((batch) => batch.ids))
    async function* documents() {
      for (const batch of batches) yield* await data.readBatch(batch)
    }
    return {
      index: await indexAll(documents()),
      has: (id) => ids.has(id),
      read: async (id) => (await data.readFrom(batches, id)) ?? data.readDocument(id),
    }
  }
  return corpora.forceFetch(data.locate(`corpora/${corpus}`), { context: build })
}

/** Each fetched document has its own index, which the run's tasks share. */
export function indexFetched(data: ResearchData, id: string): Promise<IndexedCorpus> {
  async function build(): Promise<IndexedCorpus> {
    const document = await data.readDocument(id)
    return {
      index: await indexAll([document]),
      has: (other) => other === id,
      read: () => Promise.resolve(document),
    }
  }
  return pages.forceFetch(data.locate(`documents/${id}`), { context: build })
}
