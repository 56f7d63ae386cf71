/** Which passages a task reads, and in what order. */
import { z } from 'zod'
import type { SourceDocument } from '../sources.js'

const MAX_PREVIEW_CHARS = 1500

export const taskPassageSchema = z.object({
  sourceId: z.string(),
  title: z.string(),
  start: z.int(),
  text: z.string(),
})
export type TaskPassage = z.infer<typeof taskPassageSchema>

/** The first rows or records of a document, cut between two of them if possible. */
export function previewOf({ id, title, query, text }: SourceDocument): TaskPassage {
  const lastBreak =
    text.length <= MAX_PREVIEW_CHARS ? text.length : text.lastIndexOf('\n\n', MAX_PREVIEW_CHARS)
  const preview = text.slice(0, lastBreak > 0 ? lastBreak : MAX_PREVIEW_CHARS).toWellFormed()
  return { sourceId: id, title: query ? `${title}: ${query}` : title, start: 0, text: preview }
}

const contains = (outer: TaskPassage, inner: TaskPassage): boolean =>
  outer.sourceId === inner.sourceId &&
  outer.start <= inner.start &&
  inner.start + inner.text.length <= outer.start + outer.text.length

export const withPreviews = (previews: TaskPassage[], ranked: TaskPassage[]): TaskPassage[] => [
  ...previews,
  ...ranked.filter((passage) => !previews.some((preview) => contains(preview, passage))),
]
