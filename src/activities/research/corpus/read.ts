import { setImmediate } from 'node:timers/promises'
import { redacted } from '../../../adapters/research/sources/document.js'
import { listLocalFiles, readLocalFile } from '../../../adapters/research/sources/files.js'
import { researchData, type Batch } from '../../../adapters/research/data.js'
import type { Finding } from '../../../domain/research/findings.js'
import type { Gap, GuessedEncoding, SourceDocument } from '../../../domain/research/sources.js'
import type { Step } from '../../step/context.js'
import type { AnswersInput, Passage, RetrieveInput } from './search.js'

export type { Passage }

export interface ReadInput {
  paths: string[]
  /** Folders that are no sources, such as the one that the report goes to. */
  skip: string[]
  pass: number
}

const BATCH_CHARACTERS = 1_000_000
/** The index of this much text takes about a gigabyte. */
const CORPUS_CHARACTERS = 300_000_000
const LISTED_GAPS = 200

const skipped = (subject: string, reason: string): Gap => ({
  kind: 'skipped',
  what: 'source',
  subject,
  reason,
})

function capped(gaps: Gap[]): Gap[] {
  const more = gaps.length - LISTED_GAPS
  if (more <= 0) return gaps
  return [...gaps.slice(0, LISTED_GAPS), skipped(`${more} more`, `Only the first ${LISTED_GAPS} are listed.`)]
}

async function storeCorpus({ paths, skip }: ReadInput, step: Step) {
  const { writeBatch } = researchData(step.store, step.uid)
  const { files, gaps } = await listLocalFiles(paths, { skip })
  const batches: Batch[] = []
  const guessed: GuessedEncoding[] = []
  const seen = new Set<string>()
  let waiting: SourceDocument[] = []
  let characters = 0
  let stored = 0
  for (const [done, file] of files.entries()) {
    await setImmediate()
    step.signal.throwIfAborted()
    if (characters >= CORPUS_CHARACTERS) {
      const reason = `The sources hold over ${CORPUS_CHARACTERS / 1e6} million characters. Name fewer.`
      gaps.unshift(skipped(`${files.length - done} files, from ${file} on`, reason))
      break
    }
    const read = await readLocalFile(file)
    if (!('text' in read)) gaps.push(read)
    else if (!seen.has(read.id)) {
      seen.add(read.id)
      const { guessedEncoding: encoding, ...document } = read
      if (encoding) guessed.push({ location: file, encoding })
      waiting.push({ ...document, ...redacted(document, step.redact), title: step.redact(read.title) })
      characters += read.text.length
    }
    if (characters - stored < BATCH_CHARACTERS) continue
    batches.push(await writeBatch(waiting))
    waiting = []
    stored = characters
  }
  if (waiting.length > 0) batches.push(await writeBatch(waiting))
  return { batches, gaps: capped(gaps), guessed }
}

/** Stores the text of the local files, as they are now. Files with the same text are one source. */
export async function readSources(
  input: ReadInput,
  step: Step,
): Promise<{ corpus: string; documents: number; gaps: Gap[]; guessed?: GuessedEncoding[] }> {
  const corpus = `pass-${input.pass}`
  const { batches, gaps, guessed } = await researchData(step.store, step.uid)
    .corpus(corpus)
    .once(() => storeCorpus(input, step))
  return { corpus, documents: batches.flatMap(({ ids }) => ids).length, gaps, guessed }
}

/** Its stemmers are large, and only research needs them. */
const loadSearch = () => import('./search.js')

/** The best passages for the queries, from the corpus and the fetched sources together. */
export const retrieve = async (step: Step, input: RetrieveInput): Promise<Passage[]> =>
  (await loadSearch()).retrieve(step, input)

/** Findings without a model: for each of the task's questions, the sentences that answer it, if any do. */
export const quoteAnswers = async (step: Step, input: AnswersInput): Promise<Finding[]> =>
  (await loadSearch()).quoteAnswers(step, input)
