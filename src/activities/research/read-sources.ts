import { setImmediate } from 'node:timers/promises'
import { redacted } from '../../adapters/research/sources/document.js'
import { listLocalFiles, readLocalFile } from '../../adapters/research/sources/files.js'
import { researchData, type Batch } from '../../adapters/research/data.js'
import type {
  CatalogueEntry,
  Gap,
  GuessedEncoding,
  SourceDocument,
  Structure,
} from '../../domain/research/sources.js'
import { catalogueEntry, withShortNames } from '../../domain/research/tables/catalogue.js'
import type { Step } from '../step/context.js'

interface ReadSourcesInput {
  paths: string[]
  /** Folders to exclude, such as the report's output folder. */
  skip: string[]
  pass: number
}

const BATCH_CHARS = 1_000_000
/** The index of this much text takes about a gigabyte. */
const MAX_CORPUS_CHARS = 300_000_000
const MAX_LISTED_GAPS = 200

const skipped = (subject: string, reason: string): Gap => ({
  kind: 'skipped',
  what: 'source',
  subject,
  reason,
})

function truncateGaps(gaps: Gap[]): Gap[] {
  const more = gaps.length - MAX_LISTED_GAPS
  if (more <= 0) return gaps
  return [
    ...gaps.slice(0, MAX_LISTED_GAPS),
    skipped(`${more} more`, `Only the first ${MAX_LISTED_GAPS} are listed.`),
  ]
}

async function storeCorpus({ paths, skip }: ReadSourcesInput, corpus: string, step: Step) {
  const data = researchData(step.store, step.uid)
  // Only a model's tools read links and tables.
  const hasModel = step.settings.model !== undefined
  const { files, gaps } = await listLocalFiles(paths, { skip, mayRead: await step.ceiling?.fileRule() })
  const batches: Batch[] = []
  const guessed: GuessedEncoding[] = []
  const seen = new Set<string>()
  let batch: SourceDocument[] = []
  let structures: Record<string, Structure> = {}
  const catalogue: CatalogueEntry[] = []
  const tableNames = new Set<string>()
  let totalChars = 0
  let storedChars = 0

  async function storeBatch(): Promise<void> {
    const stored = await data.writeBatch(batch)
    if (hasModel) await data.structures(stored.key).create(structures)
    batches.push(stored)
    batch = []
    structures = {}
    storedChars = totalChars
  }

  for (const [done, file] of files.entries()) {
    await setImmediate()
    step.signal.throwIfAborted()
    if (totalChars >= MAX_CORPUS_CHARS) {
      const reason = `The sources hold over ${MAX_CORPUS_CHARS / 1e6} million characters. Name fewer.`
      gaps.unshift(skipped(`${files.length - done} files, from ${file} on`, reason))
      break
    }
    const read = await readLocalFile(file)
    if (!('text' in read)) gaps.push(read)
    else if (!seen.has(read.id)) {
      seen.add(read.id)
      const { guessedEncoding: encoding, unread, ...document } = read
      if (unread) gaps.push(skipped(file, unread))
      if (encoding) guessed.push({ location: file, encoding })
      const { structure, ...text } = { ...document, ...redacted(document, step.redact) }
      const stored = { ...text, title: step.redact(read.title) }
      batch.push(stored)
      if (hasModel && structure) structures[read.id] = structure
      if (hasModel) catalogue.push(catalogueEntry(stored, structure?.tables ?? [], tableNames))
      totalChars += read.text.length
    }
    if (totalChars - storedChars >= BATCH_CHARS) await storeBatch()
  }
  if (batch.length > 0) await storeBatch()
  if (hasModel) await data.catalogue(corpus).write(withShortNames(catalogue))
  return { batches, gaps: truncateGaps(gaps), guessed }
}

/** Stores the current text of the local files. Files with identical text count as one source. */
export async function readSources(
  input: ReadSourcesInput,
  step: Step,
): Promise<{ corpus: string; documents: number; gaps: Gap[]; guessed?: GuessedEncoding[] }> {
  const corpus = `pass-${input.pass}`
  const { batches, gaps, guessed } = await researchData(step.store, step.uid)
    .corpus(corpus)
    .once(() => storeCorpus(input, corpus, step))
  return { corpus, documents: batches.flatMap(({ ids }) => ids).length, gaps, guessed }
}
