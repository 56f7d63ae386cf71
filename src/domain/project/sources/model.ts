/** What a plan is made from: documents, and the tasks of task lists. */
import { z } from 'zod'
import { WaggleError } from '../../errors.js'
import { oneLine } from '../../text.js'

const taskSchema = z.object({
  id: z.string(),
  title: z.string(),
  /** As the list spells it, or why else the task is not open. */
  status: z.string(),
  /** An `open` task must be planned, and a `finished` one must not be. An `optional` one, such as a deferred one, may be. */
  state: z.enum(['open', 'finished', 'optional']),
  /** Its description, details and acceptance criteria. */
  text: z.string(),
  /** The ids of the tasks that must be finished first. */
  needs: z.array(z.string()),
  parent: z.string().optional(),
})
export type Task = z.infer<typeof taskSchema>

export const planSourcesSchema = z.object({
  /** The files as they were read. */
  paths: z.array(z.string()),
  documents: z.array(z.object({ name: z.string(), text: z.string() })),
  tasks: z.array(taskSchema),
  notices: z.array(z.string()),
})
export type PlanSources = z.infer<typeof planSourcesSchema>

/** Why a source cannot be used, with the fix. */
export const unusable = (name: string, why: string): WaggleError =>
  new WaggleError(`Cannot plan from ${name}. ${why}`, { field: 'from' })

export const labelOfTask = ({ id, title }: Task): string => `${id} (${oneLine(title, 60)})`
