import { z } from 'zod'
import { surroundingsSchema, type Claim, type Evidence } from './claims/claim.js'

/** A claim, with a quote that was verified against the stored text of its source. */
export const findingSchema = z.looseObject({
  /** The task's id and a number, such as `d1.2`. */
  id: z.string(),
  task_id: z.string(),
  scope_item_id: z.string(),
  /** One of the scope item's questions, word for word. */
  question: z.string(),
  claim: z.string(),
  /** Verbatim from the source. */
  quote: z.string(),
  /** The citation: the location, with its page, line or query. */
  source: z.string(),
  source_id: z.string(),
  source_title: z.string(),
  /** The path or URL alone. */
  location: z.string(),
  /** Set by a data task. The value appears in the quote. */
  figure: z
    .object({
      label: z.string(),
      /** What is measured, where `label` says only of whom. Figures are charted together only if they share it. */
      measure: z.string().optional(),
      value: z.number(),
      unit: z.string(),
      date: z.string().optional(),
    })
    .optional(),
  surroundings: surroundingsSchema.optional(),
  /** The SQL whose result is quoted. */
  query: z.string().optional(),
  /** Arithmetic on quoted figures, whose result the claim gives. */
  calculation: z.string().optional(),
  /** The ids of the findings whose quotes the claim needs too. */
  builds_on: z.array(z.string()).optional(),
  /** A step towards an answer. It covers no question, and is published only with a finding that builds on it. */
  lead: z.boolean().optional(),
  /** Absent where no judge was asked, as in research with no model. A refused claim is no finding. */
  verdict: z.enum(['supported', 'unjudged']).optional(),
  /** The model that found it supported. */
  judge: z.string().optional(),
})
export type Finding = z.infer<typeof findingSchema>

/** What the checks read of a finding. */
type Checkable = Pick<
  Finding,
  'claim' | 'quote' | 'figure' | 'surroundings' | 'query' | 'calculation' | 'builds_on' | 'lead'
> &
  Partial<Pick<Finding, 'id' | 'question' | 'source_title'>>

/** The findings, and after them all that they build on, each once. */
function withPremises<Found extends Checkable>(findings: readonly Found[], all: readonly Found[]): Found[] {
  const needed = new Set(findings)
  for (const { builds_on = [] } of needed)
    for (const premise of all)
      if (premise.id !== undefined && builds_on.includes(premise.id)) needed.add(premise)
  return [...needed]
}

const evidenceOf = ({ quote, source_title, surroundings, query }: Checkable): Evidence => ({
  quote,
  title: source_title,
  surroundings,
  query,
})

/** A figure is published in a table, apart from its claim, so the checks read both. */
function statementOf({ claim, figure }: Checkable): string {
  if (!figure) return claim
  const { label, measure, value, unit, date } = figure
  const digits = value.toLocaleString('en-US', { useGrouping: false, maximumFractionDigits: 20 })
  return `${claim}\n${[label, measure, date].filter(Boolean).join('; ')}: ${digits} ${unit}`.trimEnd()
}

/** `all` holds the findings that it may build on. */
export const claimOf = (finding: Checkable, all: readonly Checkable[]): Claim => ({
  text: statementOf(finding),
  evidence: withPremises([finding], all).map(evidenceOf),
  question: finding.question,
  mustAnswer: finding.question !== undefined && !finding.lead,
  calculation: finding.calculation,
})
