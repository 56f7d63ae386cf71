import { z } from 'zod'
import { tableSchema } from './tables/table.js'

const texts = z.array(z.string().min(1)).default([])

/** Where research may look. It is stored in history, so passwords stay in the environment. */
export const sourceConfigSchema = z.object({
  /** Absolute paths of files and folders. */
  paths: texts,
  urls: texts,
  /** JSON endpoints. `{query}` in one stands for a task's search words. */
  apis: texts,
  /** Absolute paths of SQLite files, PostgreSQL URLs, or `env:NAME` for a variable that holds such a URL. */
  databases: texts,
  search: z.enum(['searxng', 'brave', 'tavily']).optional(),
  includeDomains: texts,
  excludeDomains: texts,
})
export type SourceConfig = z.infer<typeof sourceConfigSchema>

export const sourceDocumentSchema = z.object({
  /** A hash of the text, so that one page reached in several ways is one source. */
  id: z.string(),
  kind: z.enum(['file', 'web', 'api', 'database']),
  title: z.string(),
  /** A path, a URL, or the name of a database. */
  location: z.string(),
  /** The SQL that gave this text. */
  query: z.string().optional(),
  /** The columns of the tables that the query read. */
  schema: z.string().optional(),
  /** Plain text, with a blank line between paragraphs, rows or records. */
  text: z.string(),
  /** What `marks` count: the pages or lines of the original, or its paragraphs where it has neither. */
  unit: z.enum(['page', 'line', 'paragraph', 'row', 'slide']),
  /** `[offset, number]`, ascending: from that offset on, the text comes from that page or line. */
  marks: z.array(z.tuple([z.int(), z.int()])),
  /** `[offset, level]` of each paragraph that the format marks as a heading. A negative level only ends the sections of that depth. */
  headings: z.array(z.tuple([z.int(), z.int()])).optional(),
  retrievedAt: z.string(),
})
export type SourceDocument = z.infer<typeof sourceDocumentSchema>

/** What only a model's tools need of a document. It is stored apart from the text, which every search loads. */
export const structureSchema = z.object({
  /** `[start, end, href]` */
  links: z.array(z.tuple([z.int(), z.int(), z.string()])),
  /** `[offset, id]` of each place that a link can name. */
  anchors: z.array(z.tuple([z.int(), z.string()])),
  tables: z.array(tableSchema),
})
export type Structure = z.infer<typeof structureSchema>

/** A source as a task's tools list it. */
export const catalogueEntrySchema = z.object({
  id: z.string(),
  /** What a model calls it: a URL, or a path within the sources' folder. */
  name: z.string(),
  title: z.string(),
  location: z.string(),
  /** In the order of the structure's tables. `name` is the one in SQL. `isData`: it is data, in a source that is mostly tables. */
  tables: z.array(
    z.object({
      name: z.string(),
      description: z.string(),
      start: z.int(),
      end: z.int(),
      isData: z.boolean(),
    }),
  ),
})
export type CatalogueEntry = z.infer<typeof catalogueEntrySchema>

/** A source that is not UTF-8 and does not name its encoding. */
export const guessedEncodingSchema = z.object({ location: z.string(), encoding: z.string() })
export type GuessedEncoding = z.infer<typeof guessedEncodingSchema>

/** A source, search or task that gave no evidence, and why. The report lists these. */
export const gapSchema = z.object({
  /** `empty`: it worked and had nothing. `failed`: it did not work. `skipped`: it was not read. */
  kind: z.enum(['empty', 'failed', 'skipped']),
  what: z.enum(['source', 'search', 'fetch', 'query', 'task']),
  /** The path, URL, search words or task id. */
  subject: z.string(),
  reason: z.string(),
})
export type Gap = z.infer<typeof gapSchema>
