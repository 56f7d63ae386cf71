import { z } from 'zod'
import { personText, runInputSchema } from '../run/input.js'
import { MAX_ATTACHED } from './images.js'
import { imageSchema } from './messages.js'
import { jsonObjectSchema } from './output.js'
import { modeSchema } from './spec.js'
import { taskSchema } from './tasks.js'
import { threadSchema } from './transcript.js'

const MAX_CHECKS = 20
const CHECKS_FORM = `must be a command, or a list of at most ${MAX_CHECKS}`
const checkSchema = z
  .string()
  .max(4000, 'is over 4000 characters; put the commands in a script and name that')
  .refine((command) => command.trim() !== '', 'is empty; give a shell command')

/** The final state of an earlier run, whose conversation this run continues. */
export const earlierRunSchema = z.object({
  uid: z.uuid(),
  thread: threadSchema,
  tasks: z.array(taskSchema),
  /** For a follow-up: the path of the agent whose thread it is, and the plan that was in its prompt. */
  agent: z.string().optional(),
  planHash: z.string().optional(),
})
export type EarlierRun = z.infer<typeof earlierRunSchema>

/** How a turn of a conversation differs from a run of its own. */
const turnSchema = z.object({
  /** The id of the run that it follows up. */
  follows: z.string().optional(),
  /** A planner may answer a question, and write no plan. */
  planOptional: z.boolean().optional(),
  /** The plan's file is the earlier turn's, which the user may have edited. */
  keepsPlan: z.boolean().optional(),
  /** The check of an earlier turn's plan, which has yet to pass. */
  planCheck: z.string().optional(),
  /** The checks are left out if no file changes. */
  checkIfChanged: z.boolean().optional(),
})

export const planAndExecuteInputSchema = runInputSchema.extend({
  task: personText,
  systemPrompt: personText.optional(),
  disableAskUser: z.boolean().optional(),
  /** Shell commands that must pass when the agent has finished. */
  check: z.union([checkSchema, z.array(checkSchema).max(MAX_CHECKS, CHECKS_FORM)], CHECKS_FORM).optional(),
  /** The workspace's config file, if `check` came from there. Such checks never run outside the sandbox. */
  checkFile: z.string().optional(),
  /** Paths of images that come with the task. */
  images: z.array(z.string().min(1)).max(MAX_ATTACHED, `are over ${MAX_ATTACHED}; attach fewer`).optional(),
  /** In place of `images`, where the client has stored them. */
  attached: z.array(imageSchema).max(MAX_ATTACHED).optional(),
  /** Works in a copy of the workspace, and lands the change once it is checked. */
  isolated: z.boolean().optional(),
  /** A JSON Schema of an object, which the agent must end with. */
  output: jsonObjectSchema.optional(),
  continues: earlierRunSchema.optional(),
  turn: turnSchema.optional(),
})
export type PlanAndExecuteInput = z.infer<typeof planAndExecuteInputSchema>
export type Attachments = Pick<PlanAndExecuteInput, 'images' | 'attached'>

/** The agent of an earlier run whose prompt, tools and plan a fork takes over. */
const forkSchema = z.object({
  runId: z.string().optional(),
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
    forks: forkSchema.optional(),
  })
  .refine(({ mode, check }) => mode !== 'plan' || check === undefined, {
    path: ['check'],
    error: 'does not apply in plan mode, which changes nothing; give it when you execute the plan',
  })
  .refine(({ mode, isolated, continues }) => mode !== 'plan' || !isolated || continues !== undefined, {
    path: ['isolated'],
    error: 'does not apply in plan mode, which changes nothing; give it when you execute the plan',
  })
export type AgentRunInput = z.infer<typeof agentRunInputSchema>
