import { setImmediate } from 'node:timers/promises'
import { redacted } from '../../../adapters/research/sources/document.js'
import { listLocalFiles, readLocalFile } from '../../../adapters/research/sources/files.js'
import { researchData, type Batch } from '../../../adapters/research/data.js'
import type { Finding } from '../../../domain/research/findings.js'
import type { Gap, GuessedEncoding, SourceDocument } from '../../../domain/research/sources.js'
import type { Step } from '../../step/context.js'
import type { AnswersInput, Passage, RetrieveInput } from './search.js'

export type { Passage }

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

async function storeCorpus({ paths, skip }: ReadSourcesInput, step: Step) {
  const { writeBatch } = researchData(step.store, step.uid)
  const { files, gaps } = await listLocalFiles(paths, { skip })
  const batches: Batch[] = []
  const guessed: GuessedEncoding[] = []
  const seen = new Set<string>()
  let batch: SourceDocument[] = []
  let totalChars = 0
  let storedChars = 0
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
      batch.push({ ...text, title: step.redact(read.title) })
      totalChars += read.text.length
    }
    if (totalChars - storedChars < BATCH_CHARS) continue
    batches.push(await writeBatch(batch))
    batch = []
    storedChars = totalChars
  }
  if (batch.length > 0) batches.push(await writeBatch(batch))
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
    .once(() => storeCorpus(input, step))
  return { corpus, documents: batches.flatMap(({ ids }) => ids).length, gaps, guessed }
}

/** Loaded lazily, since its stemmers are large and only research needs them. */
const loadSearch = () => import('./search.js')

/** The best passages for the queries, from the corpus and the fetched sources together. */
export const retrieve = async (step: Step, input: RetrieveInput): Promise<Passage[]> =>
  (await loadSearch()).retrieve(step, input)

/** Extracts findings without a model: for each of the task's questions, the sentences that answer it, if any. */
export const quoteAnswers = async (step: Step, input: AnswersInput): Promise<Finding[]> =>
  (await loadSearch()).quoteAnswers(step, input)
