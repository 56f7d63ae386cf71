import { z } from 'zod'
import { surroundingsSchema, type Claim, type Evidence } from './claims/claim.js'

/** A quote that was found in the stored text of its source, with its place there. */
const citedQuoteSchema = z.object({
  /** Verbatim from the source. */
  quote: z.string(),
  /** The citation: the location, with its page, line or query. */
  source: z.string(),
  source_id: z.string(),
  source_title: z.string(),
  /** The path or URL alone. */
  location: z.string(),
  surroundings: surroundingsSchema.optional(),
  /** The SQL whose result is quoted. */
  query: z.string().optional(),
})
export type CitedQuote = z.infer<typeof citedQuoteSchema>

/** A claim with its evidence. */
export const findingSchema = z.looseObject({
  /** The task's id and a number, such as `d1.2`. */
  id: z.string(),
  task_id: z.string(),
  scope_item_id: z.string(),
  /** One of the scope item's questions, word for word. */
  question: z.string(),
  claim: z.string(),
  ...citedQuoteSchema.shape,
  /** Further quotes that the claim needs, such as the earlier steps of a chain. */
  more_quotes: z.array(citedQuoteSchema).optional(),
  /** Arithmetic on quoted figures, whose result the claim gives. */
  calculation: z.string().optional(),
  /** Set by a data task. */
  figure: z
    .object({
      label: z.string(),
      /** What is measured, where `label` says only of whom. Figures share a chart only if they share this. */
      measure: z.string().optional(),
      value: z.number(),
      unit: z.string(),
      date: z.string().optional(),
    })
    .optional(),
  /** Absent where no judge was asked, as in research with no model. A refused claim is no finding. */
  verdict: z.enum(['supported', 'unjudged']).optional(),
  /** The model that found it supported. */
  judge: z.string().optional(),
})
export type Finding = z.infer<typeof findingSchema>

/** A claim that a check refused. It is kept for later planners, and never published. */
export const refusalSchema = z.object({ claim: z.string(), reason: z.string() })
export type Refusal = z.infer<typeof refusalSchema>

/** Whether it covers its question. With a model, every finding gets a verdict before coverage is measured. */
export const isCounted = ({ verdict }: Pick<Finding, 'verdict'>): boolean => verdict !== 'unjudged'

type Quoted = Pick<CitedQuote, 'quote' | 'surroundings' | 'query'> & { source_title?: string }

export const quotesOf = <Quote>(finding: Quote & { more_quotes?: Quote[] }): Quote[] => [
  finding,
  ...(finding.more_quotes ?? []),
]

export const evidenceOf = ({ quote, source_title, surroundings, query }: Quoted): Evidence => ({
  quote,
  title: source_title,
  surroundings,
  query,
})

type Checkable = Quoted &
  Pick<Finding, 'claim' | 'figure' | 'calculation'> & { question?: string; more_quotes?: Quoted[] }

/** A figure is published in a table, apart from its claim, so the checks read both. */
function statementOf({ claim, figure }: Checkable): string {
  if (!figure) return claim
  const { label, measure, value, unit, date } = figure
  const digits = value.toLocaleString('en-US', { useGrouping: false, maximumFractionDigits: 20 })
  return `${claim}\n${[label, measure, date].filter(Boolean).join('; ')}: ${digits} ${unit}`.trimEnd()
}

export const claimOf = (finding: Checkable): Claim => ({
  text: statementOf(finding),
  evidence: quotesOf<Quoted>(finding).map(evidenceOf),
  question: finding.question,
  mustAnswer: finding.question !== undefined,
  calculation: finding.calculation,
})
