import { z } from 'zod'
import { personText, runInputSchema } from '../run/input.js'
import { jsonObjectSchema } from './output.js'
import { modeSchema } from './spec.js'
import { taskSchema } from './tasks.js'
import { threadSchema } from './transcript.js'

const MAX_CHECKS = 20
const checkSchema = z
  .string()
  .max(4000, 'is over 4000 characters; put the commands in a script and name that')
  .refine((command) => command.trim() !== '', 'is empty; give a shell command')

export const planAndExecuteInputSchema = runInputSchema.extend({
  task: personText,
  systemPrompt: personText.optional(),
  disableAskUser: z.boolean().optional(),
  /** Shell commands that must pass when the agent has finished. */
  check: z.union([checkSchema, z.array(checkSchema).max(MAX_CHECKS)]).optional(),
  /** The workspace's config file, if `check` came from there. Such checks never run outside the sandbox. */
  checkFile: z.string().optional(),
  /** A JSON Schema of an object, which the agent must end with. */
  output: jsonObjectSchema.optional(),
})
export type PlanAndExecuteInput = z.infer<typeof planAndExecuteInputSchema>

/** The final state of an earlier run, whose conversation this run continues. */
export const earlierRunSchema = z.object({
  uid: z.uuid(),
  /** The path of its agent. By default, `main`. */
  agent: z.string().optional(),
  thread: threadSchema,
  tasks: z.array(taskSchema),
})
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

export const agentRunInputSchema = planAndExecuteInputSchema
  .extend({
    mode: modeSchema.optional(),
    continues: earlierRunSchema.optional(),
    forks: forkSchema.optional(),
  })
  .refine(({ mode, check }) => mode !== 'plan' || check === undefined, {
    path: ['check'],
    error: 'does not apply in plan mode, which changes nothing; give it when you execute the plan',
  })
export type AgentRunInput = z.infer<typeof agentRunInputSchema>
