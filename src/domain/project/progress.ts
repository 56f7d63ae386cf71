import { z } from 'zod'

const sessionProgressSchema = z.object({
  key: z.string(),
  status: z.enum(['pending', 'in_progress', 'completed', 'partial', 'blocked', 'waiting', 'skipped']),
  /** What it is doing now, such as `checking`, or why it is blocked. */
  activity: z.string().optional(),
  /** Set once it is completed: whether its check passes in the user's folder, and says something about its work. */
  verified: z.boolean().optional(),
  /** What qualifies that verdict. */
  remarks: z.array(z.string()).default([]),
  /** The folder that has its work, until that is merged. */
  folder: z.string().optional(),
})
export type SessionProgress = z.infer<typeof sessionProgressSchema>

/** A project's progress, as stored in the run's memo. */
export const projectProgressSchema = z.object({
  counts: z.object({
    total: z.int(),
    completed: z.int(),
    blocked: z.int(),
    skipped: z.int(),
    remaining: z.int(),
  }),
  /** The current plan table, cut to a few KB. */
  table: z.string(),
  /** The latest sessions that this run touched. */
  sessions: z.array(sessionProgressSchema),
})
export type ProjectProgress = z.infer<typeof projectProgressSchema>
