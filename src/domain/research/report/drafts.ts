/** The text that a model writes for a report, as it replies and as it is stored once checked. */
import { z } from 'zod'

const ids = z.array(z.string())

const statementReplySchema = z.object({
  text: z.string(),
  cites: ids,
  calculation: z.string().nullish(),
  inference: z.boolean().nullish(),
})
const sentenceReplySchema = statementReplySchema.extend({ new_paragraph: z.boolean().nullish() })
const disagreementReplySchema = z.object({ text: z.string(), one_side: ids, other_side: ids })

const tableOf = <Cell extends z.ZodType>(cell: Cell) =>
  z.object({
    /** The first names the rows' labels. */
    columns: z.array(z.string()),
    rows: z.array(z.object({ label: z.string(), cells: z.array(cell.nullable()) })),
  })

export const summaryReplySchema = z.object({
  sentences: z.array(sentenceReplySchema),
  table: tableOf(statementReplySchema).nullish(),
})
export const sectionReplySchema = summaryReplySchema.extend({
  disagreements: z.array(disagreementReplySchema).optional(),
})
export type DraftReply = z.infer<typeof sectionReplySchema>

/** The model that found the text supported. Text that has none is marked as unjudged. */
const judged = { judge: z.string().optional() }
const statementSchema = sentenceReplySchema.extend(judged)
/** A sentence or a cell. */
export type Statement = z.infer<typeof statementSchema>

export const draftSchema = z.object({
  sentences: z.array(statementSchema),
  disagreements: z.array(disagreementReplySchema.extend(judged)),
  table: tableOf(statementSchema).optional(),
})
export type ReportDraft = z.infer<typeof draftSchema>

/** Every sentence, disagreement and cell. */
export const textsOf = ({ sentences, disagreements, table }: ReportDraft): Statement[] => [
  ...sentences,
  ...disagreements.map(({ one_side, other_side, ...rest }) => ({
    ...rest,
    cites: [...one_side, ...other_side],
  })),
  ...(table?.rows ?? []).flatMap(({ cells }) => cells.filter((cell) => cell !== null)),
]

export const isJudged = (draft: ReportDraft): boolean =>
  textsOf(draft).every(({ judge }) => judge !== undefined)

/** Of two attempts that both had problems, the one with more accepted text. */
export const longerDraft = (earlier: ReportDraft, later: ReportDraft): ReportDraft =>
  textsOf(earlier).length > textsOf(later).length ? earlier : later
