import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import {
  knownSchema,
  taskLogSchema,
  taskOutcomeSchema,
  taskSetupSchema,
} from '../../domain/research/investigation/log.js'
import {
  catalogueEntrySchema,
  gapSchema,
  guessedEncodingSchema,
  sourceConfigSchema,
  sourceDocumentSchema,
  structureSchema,
  type SourceDocument,
} from '../../domain/research/sources.js'
import { hashOf } from '../hash.js'
import type { Store } from '../store/store.js'

const batchSchema = z.object({ key: z.string(), ids: z.array(z.string()) })
/** Local documents are stored many to a value, since each write waits for the disk. */
export type Batch = z.infer<typeof batchSchema>

const corpusSchema = z.object({
  batches: z.array(batchSchema),
  gaps: z.array(gapSchema),
  guessed: z.array(guessedEncodingSchema).optional(),
})

const CACHED_CHARACTERS = 32_000_000

/** Keyed by location in the store. A batch's key hashes its content, so no entry goes stale. */
const recentBatches = new LRUCache<string, SourceDocument[], () => Promise<SourceDocument[]>>({
  maxSize: CACHED_CHARACTERS,
  // A larger batch is cached too, alone. Read again for each passage, a long table would fill the heap.
  sizeCalculation: (documents) =>
    Math.min(
      CACHED_CHARACTERS,
      documents.reduce((sum, { text }) => sum + text.length, 1),
    ),
  ignoreFetchAbort: true,
  fetchMethod: (_location, _stale, { context: read }) => read(),
})

/** The keys of a research run's stored data. */
export function researchData(store: Store, uid: string) {
  const folder = `runs/${uid}/research`
  const entry = <Value>(key: string, schema: z.ZodType<Value>) => store.entry(`${folder}/${key}`, schema)
  const locate = (key: string) => store.blobs.locate(`${folder}/${key}`)
  const document = (id: string) => entry(`documents/${id}`, sourceDocumentSchema)
  const corpus = (id: string) => entry(`corpora/${id}`, corpusSchema)
  const batch = (key: string) => entry(`batches/${key}`, z.array(sourceDocumentSchema))

  async function writeBatch(documents: SourceDocument[]): Promise<Batch> {
    const key = hashOf(
      JSON.stringify(documents.map(({ id, location, retrievedAt }) => [id, location, retrievedAt])),
    )
    await batch(key).create(documents)
    return { key, ids: documents.map(({ id }) => id) }
  }

  /** Concurrent callers share one read. */
  const readBatch = ({ key }: Batch): Promise<SourceDocument[]> =>
    recentBatches.forceFetch(locate(`batches/${key}`), { context: () => batch(key).require() })

  async function readFrom(batches: Batch[], id: string): Promise<SourceDocument | undefined> {
    const containing = batches.find(({ ids }) => ids.includes(id))
    return containing && (await readBatch(containing)).find((stored) => stored.id === id)
  }

  /** A fetched document, or one of any local corpus of the run. */
  async function readDocument(id: string): Promise<SourceDocument> {
    const fetched = await document(id).read()
    if (fetched) return fetched
    const names = await store.blobs.list(`${folder}/corpora`)
    const corpora = await Promise.all(names.map((name) => corpus(name).shared()))
    const batches = corpora.flatMap((each) => each.batches)
    return (await readFrom(batches, id)) ?? document(id).require()
  }

  return {
    entry,
    locate,
    document,
    readDocument,
    writeBatch,
    readBatch,
    readFrom,
    sources: entry('sources', sourceConfigSchema),
    corpus,
    /** By document, for a batch's key or a fetched document's id. */
    structures: (key: string) => entry(`structures/${key}`, z.record(z.string(), structureSchema)),
    catalogue: (corpus: string) => entry(`catalogues/${corpus}`, z.array(catalogueEntrySchema)),
    /** A page or an API's answer, which every task of the run may read. */
    page: (id: string) => entry(`pages/${id}`, catalogueEntrySchema),
    pageIds: async () => (await store.blobs.list(`${folder}/pages`)).sort(),
    task: (taskId: string) => ({
      known: entry(`tasks/${taskId}/known`, knownSchema),
      setup: entry(`tasks/${taskId}/setup`, taskSetupSchema),
      log: entry(`tasks/${taskId}/log`, taskLogSchema),
    }),
    outcome: (taskId: string) => entry(`outcomes/${taskId}`, taskOutcomeSchema),
  }
}
export type ResearchData = ReturnType<typeof researchData>
