/** A table of a source, with its cells as they are written. */
import { z } from 'zod'

/** A spreadsheet's number has its exact value beside the text that shows it. */
const cellSchema = z.union([z.string(), z.tuple([z.string(), z.number()])])
export type TableCell = z.infer<typeof cellSchema>

export const tableSchema = z.object({
  /** Its caption, or the name of its sheet. */
  title: z.string().optional(),
  /** Empty where a column has no header. */
  headers: z.array(z.string()),
  rows: z.array(z.array(cellSchema)),
  /** Where its rows are in the document's text. */
  start: z.int(),
  end: z.int(),
  /** Set for a file with semicolons, which are what a spreadsheet writes where decimals have a comma. */
  likelyDecimalComma: z.boolean().optional(),
})
export type SourceTable = z.infer<typeof tableSchema>

export const shownText = (cell: TableCell | undefined): string =>
  typeof cell === 'object' ? cell[0] : (cell ?? '')
