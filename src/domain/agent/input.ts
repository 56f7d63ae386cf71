import { z } from 'zod'
import { personText, runInputSchema } from '../run/input.js'
import { jsonObjectSchema } from './output.js'
import { modeSchema } from './spec.js'
import { taskSchema } from './tasks.js'
import { threadSchema } from './transcript.js'

export const planAndExecuteInputSchema = runInputSchema.extend({
  task: personText,
  systemPrompt: personText.optional(),
  disableAskUser: z.boolean().optional(),
  /** A JSON Schema of an object, which the agent must end with. */
  output: jsonObjectSchema.optional(),
})
export type PlanAndExecuteInput = z.infer<typeof planAndExecuteInputSchema>

/** The final state of an earlier run, whose conversation this run continues. */
export const earlierRunSchema = z.object({ uid: z.uuid(), thread: threadSchema, tasks: z.array(taskSchema) })
export type EarlierRun = z.infer<typeof earlierRunSchema>

/** The agent of an earlier run whose prompt, tools and plan a fork takes over. */
const forkSchema = z.object({
  uid: z.uuid(),
  agent: z.string(),
  planHash: z.string().optional(),
  /** The head of the planning turn whose draft plan the fork starts from. */
  draftAt: z.string().optional(),
})
export type Fork = z.infer<typeof forkSchema>

export const agentRunInputSchema = planAndExecuteInputSchema.extend({
  mode: modeSchema.optional(),
  continues: earlierRunSchema.optional(),
  forks: forkSchema.optional(),
})
export type AgentRunInput = z.infer<typeof agentRunInputSchema>
