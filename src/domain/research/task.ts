import { z } from 'zod'
import { PRIORITIES } from './brief/index.js'

export const TASK_KINDS = ['overview', 'data', 'research'] as const
export type TaskKind = (typeof TASK_KINDS)[number]

export const DATA_SOURCES = ['web_search', 'api', 'database'] as const
export type DataSource = (typeof DATA_SOURCES)[number]

export const researchTaskSchema = z.object({
  /** The kind's letter and a number that is never reused: `d5`, or `c_r3` in a continuation. */
  id: z.string(),
  kind: z.enum(TASK_KINDS),
  scope_item_id: z.string(),
  description: z.string(),
  priority: z.enum(PRIORITIES),
  /** The questions of its item that it must answer, verbatim. */
  questions: z.array(z.string()),
  search_queries: z.array(z.string()),
  focus: z.string().optional(),
  /** `web_search` also stands for a search of the given files and pages. */
  source: z.enum(DATA_SOURCES).optional(),
  expected_output: z.string().optional(),
  /** Tasks before it in its round, whose findings it starts with. */
  depends_on: z.array(z.string()).optional(),
  round: z.int(),
})
export type ResearchTask = z.infer<typeof researchTaskSchema>

/** A task before its id and round are assigned. Its `id` and `depends_on` are temporary labels. */
export type TaskDraft = Omit<ResearchTask, 'id' | 'round'> & { id?: string }
