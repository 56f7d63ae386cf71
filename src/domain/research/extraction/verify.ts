/** What a model says that it found, and the part of that which code can confirm. */
import { z } from 'zod'
import { oneLine } from '../../text.js'
import { makeFinding } from '../evidence/citations.js'
import { numbersIn, unsupportedFigures } from '../evidence/figures.js'
import type { Finding } from '../findings.js'
import type { SourceDocument } from '../sources.js'
import type { ResearchTask, TaskKind } from '../task.js'
import type { Readable } from './passages.js'
import { MAX_FINDINGS } from './prompts.js'

const MAX_QUOTE_CHARS = 1500
const MAX_CLAIM_CHARS = 1000

// The quote comes before the claim, so that a model writes the one from the other.
const claimSchema = z.object({ passage: z.int(), quote: z.string(), question: z.int(), claim: z.string() })
const figureSchema = claimSchema.extend({
  label: z.string().nullish(),
  value: z.number().nullish(),
  unit: z.string().nullish(),
  date: z.string().nullish(),
})
type Candidate = z.infer<typeof figureSchema>

export const candidatesSchema = (kind: TaskKind): z.ZodType<{ findings: Candidate[] }> =>
  z.object({ findings: z.array(kind === 'data' ? figureSchema : claimSchema) })

interface Shown {
  task: ResearchTask
  passages: Readable[]
  documents: Map<string, SourceDocument>
}

function figureOf({ label, value, unit, date }: Candidate): Finding['figure'] {
  if (typeof value !== 'number') return undefined
  const tidy = (text?: string | null) => oneLine(text ?? '', 200)
  return { label: tidy(label), value, unit: tidy(unit), ...(tidy(date) && { date: tidy(date) }) }
}

function figureFault({ label, value, unit, date = '' }: NonNullable<Finding['figure']>, quote: string) {
  if (label === '') return 'its figure needs a label.'
  const digits = value.toLocaleString('en-US', { useGrouping: false, maximumFractionDigits: 20 })
  const unquoted = unsupportedFigures([digits, label, unit, date].join('; '), [quote])
  if (unquoted.length > 0) return `its figure has ${unquoted.join(' and ')}, which its quote lacks.`
  const quoted = numbersIn(quote)
  const lostItsSign = value > 0 && quoted.includes(-value) && !quoted.includes(value)
  return lostItsSign ? `its value is ${digits}, but its quote has -${digits}.` : undefined
}

/** The finding, or what is wrong with it. */
function verify(candidate: Candidate, { task, passages, documents }: Shown): Finding | string {
  const passage = passages[candidate.passage - 1]
  const document = passage && documents.get(passage.sourceId)
  if (!document) return `there is no passage ${candidate.passage}.`
  const question = task.questions[candidate.question - 1]
  if (question === undefined) return `there is no question ${candidate.question}.`
  const claim = candidate.claim.replace(/\s+/g, ' ').trim()
  if (claim === '' || claim.length > MAX_CLAIM_CHARS) return 'its claim must be one sentence.'
  const { quote } = candidate
  if (quote.length > MAX_QUOTE_CHARS) return 'its quote is too long. Copy one or two sentences.'

  const finding = makeFinding({ id: task.id, task, question, claim, quote, document, near: passage.start })
  if (!finding) return `passage ${candidate.passage} lacks its quote. Copy a whole sentence or row exactly.`
  const unquoted = unsupportedFigures(claim, [finding.quote])
  if (unquoted.length > 0) return `its claim has ${unquoted.join(' and ')}, which its quote lacks.`
  const figure = figureOf(candidate)
  return figure ? (figureFault(figure, finding.quote) ?? { ...finding, figure }) : finding
}

/** A repair does not see the faulty reply, so each fault names its finding by the quote. */
export function verifyAll(candidates: Candidate[], shown: Shown): { findings: Finding[]; faults: string[] } {
  const findings: Finding[] = []
  const faults: string[] = []
  for (const candidate of candidates.slice(0, MAX_FINDINGS * 3)) {
    const verdict = verify(candidate, shown)
    if (typeof verdict !== 'string') findings.push(verdict)
    else faults.push(`The finding that quotes "${oneLine(candidate.quote, 50)}": ${verdict}`)
  }
  return { findings, faults: faults.slice(0, MAX_FINDINGS) }
}

const repeats = (a: Finding, b: Finding): boolean =>
  a.question === b.question &&
  a.source_id === b.source_id &&
  a.figure?.value === b.figure?.value &&
  (a.quote.includes(b.quote) || b.quote.includes(a.quote))

/** A task's findings from all its readings and their repairs, each once, with its id. */
export const numbered = (taskId: string, findings: Finding[]): Finding[] =>
  findings
    .filter((finding, index) => !findings.slice(0, index).some((earlier) => repeats(earlier, finding)))
    .map((finding, index) => ({ ...finding, id: `${taskId}.${index + 1}` }))
