/** Verifies the findings that a model proposes against the text of their sources. */
import { z } from 'zod'
import { oneLine } from '../../text.js'
import { makeFinding } from '../evidence/citations.js'
import { numbersIn, unsupportedFigures } from '../evidence/figures.js'
import type { Finding } from '../findings.js'
import type { SourceDocument } from '../sources.js'
import type { ResearchTask, TaskKind } from '../task.js'
import type { TaskPassage } from './passages.js'
import { MAX_FINDINGS } from './prompts.js'

const MAX_QUOTE_CHARS = 1500
const MAX_CLAIM_CHARS = 1000

// The quote comes before the claim, so that the model writes the claim from the quote.
const claimSchema = z.object({ passage: z.int(), quote: z.string(), question: z.int(), claim: z.string() })
const figureSchema = claimSchema.extend({
  label: z.string().nullish(),
  value: z.number().nullish(),
  unit: z.string().nullish(),
  date: z.string().nullish(),
})
type ProposedFinding = z.infer<typeof figureSchema>

export const proposedFindingsSchema = (kind: TaskKind): z.ZodType<{ findings: ProposedFinding[] }> =>
  z.object({ findings: z.array(kind === 'data' ? figureSchema : claimSchema) })

interface ReadingContext {
  task: ResearchTask
  passages: TaskPassage[]
  documents: Map<string, SourceDocument>
}

function figureOf({ label, value, unit, date }: ProposedFinding): Finding['figure'] {
  if (typeof value !== 'number') return undefined
  const tidy = (text?: string | null) => oneLine(text ?? '', 200)
  return { label: tidy(label), value, unit: tidy(unit), ...(tidy(date) && { date: tidy(date) }) }
}

function figureProblem({ label, value, unit, date = '' }: NonNullable<Finding['figure']>, quote: string) {
  if (label === '') return 'its figure needs a label.'
  const digits = value.toLocaleString('en-US', { useGrouping: false, maximumFractionDigits: 20 })
  const unquoted = unsupportedFigures([digits, label, unit, date].join('; '), [quote])
  if (unquoted.length > 0) return `its figure has ${unquoted.join(' and ')}, which its quote lacks.`
  const quoted = numbersIn(quote)
  const lostItsSign = value > 0 && quoted.includes(-value) && !quoted.includes(value)
  return lostItsSign ? `its value is ${digits}, but its quote has -${digits}.` : undefined
}

/** The finding, or what is wrong with it. */
function verify(proposed: ProposedFinding, { task, passages, documents }: ReadingContext): Finding | string {
  const passage = passages[proposed.passage - 1]
  const document = passage && documents.get(passage.sourceId)
  if (!document) return `there is no passage ${proposed.passage}.`
  const question = task.questions[proposed.question - 1]
  if (question === undefined) return `there is no question ${proposed.question}.`
  const claim = proposed.claim.replace(/\s+/g, ' ').trim()
  if (claim === '' || claim.length > MAX_CLAIM_CHARS) return 'its claim must be one sentence.'
  const { quote } = proposed
  if (quote.length > MAX_QUOTE_CHARS) return 'its quote is too long. Copy one or two sentences.'

  const finding = makeFinding({ id: task.id, task, question, claim, quote, document, near: passage.start })
  if (!finding) return `passage ${proposed.passage} lacks its quote. Copy a whole sentence or row exactly.`
  const unquoted = unsupportedFigures(claim, [finding.quote])
  if (unquoted.length > 0) return `its claim has ${unquoted.join(' and ')}, which its quote lacks.`
  const figure = figureOf(proposed)
  return figure ? (figureProblem(figure, finding.quote) ?? { ...finding, figure }) : finding
}

/** A repair request omits the bad reply, so each problem identifies its finding by the quote. */
export function verifyAll(
  proposals: ProposedFinding[],
  context: ReadingContext,
): { findings: Finding[]; problems: string[] } {
  const findings: Finding[] = []
  const problems: string[] = []
  for (const proposed of proposals.slice(0, MAX_FINDINGS * 3)) {
    const result = verify(proposed, context)
    if (typeof result !== 'string') findings.push(result)
    else problems.push(`The finding that quotes "${oneLine(proposed.quote, 50)}": ${result}`)
  }
  return { findings, problems: problems.slice(0, MAX_FINDINGS) }
}

const isDuplicate = (a: Finding, b: Finding): boolean =>
  a.question === b.question &&
  a.source_id === b.source_id &&
  a.figure?.value === b.figure?.value &&
  (a.quote.includes(b.quote) || b.quote.includes(a.quote))

/** Removes duplicates from a task's findings, and gives each its id. */
export const numberFindings = (taskId: string, findings: Finding[]): Finding[] =>
  findings
    .filter((finding, index) => !findings.slice(0, index).some((earlier) => isDuplicate(earlier, finding)))
    .map((finding, index) => ({ ...finding, id: `${taskId}.${index + 1}` }))
