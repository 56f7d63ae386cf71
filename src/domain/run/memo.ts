import { z } from 'zod'
import { threadSchema } from '../agent/transcript.js'
import { taskSchema } from '../agent/tasks.js'
import { checkResultSchema } from '../checks/result.js'
import type { StopReason } from '../errors.js'
import { projectProgressSchema } from '../project/progress.js'
import { researchProgressSchema } from '../research/progress.js'
import { storeRefSchema } from './hosts.js'
import { modelInfoSchema } from './model-info.js'
import { pendingQuestionSchema } from './question-schemas.js'
import { settingsSchema, type Settings } from './settings.js'
import { verdictSchema } from './signals.js'

export const MEMO_FORMAT = 1

export const planSchema = z.object({ hash: z.string(), text: z.string() })
export type Plan = z.infer<typeof planSchema>

export const causeSchema = z.object({
  /** Accepts any string, so that a reason from a later release does not make the whole memo unreadable. */
  reason: z.string() as z.ZodType<StopReason>,
  /** The cause and the fix, on one line. */
  message: z.string(),
  /** What to add to `waggle resume` to get past it. */
  resumeWith: z.string().optional(),
  /** How often the run has woken by itself and met this cause again. */
  wakes: z.int().optional(),
  /** Set if a person has also paused the run. */
  isAlsoPaused: z.boolean().optional(),
})
export type Cause = z.infer<typeof causeSchema>

/** What a worker must have, beyond Waggle itself, to serve a run. */
export const needsSchema = z.object({
  tools: z.array(z.string()),
  agents: z.array(z.string()),
  models: z.array(z.string()),
  /** The server that the run's provider was reached at, for a `resume` that names none. */
  endpoint: z.object({ provider: z.string(), baseUrl: z.string() }).optional(),
})
export type Needs = z.infer<typeof needsSchema>

/** A run's public state: all that `list`, `show` and the Temporal UI can read with no worker running. */
export const memoSchema = z.object({
  format: z.number().optional(),
  status: z.enum(['running', 'needs_input', 'interrupted', 'complete', 'failed']).default('running'),
  task: z.string().default(''),
  phase: z.string().optional(),
  workspace: z.string().optional(),
  /** Set if the run works in a copy of the workspace. `copy` is where that was made. */
  isolated: z.boolean().optional(),
  copy: z.string().optional(),
  /** On a shared queue: the host that holds the workspace, and the store that holds the steps. */
  host: z.string().optional(),
  store: storeRefSchema.optional(),
  model: z.string().optional(),
  planModel: z.string().optional(),
  subAgentModel: z.string().optional(),
  judgeModel: z.string().optional(),
  executor: settingsSchema.shape.executor,
  modelInfo: modelInfoSchema.optional(),
  maxCost: z.number().optional(),
  maxTokens: z.number().optional(),
  questions: z.array(pendingQuestionSchema).optional(),
  /** Set only while that plan waits for review. */
  planHash: z.string().optional(),
  /** The latest plan. A long one is cut here, and whole in the store. */
  plan: planSchema.optional(),
  tasks: z.array(taskSchema).optional(),
  research: researchProgressSchema.optional(),
  project: projectProgressSchema.optional(),
  /** The verdict of a plain run that has checks. */
  verified: z.boolean().optional(),
  checks: z.array(checkResultSchema).optional(),
  remarks: z.array(z.string()).optional(),
  interrupted: causeSchema.optional(),
  /** When a parked step is next tried with no person, as an ISO 8601 time. */
  wakeAt: z.string().optional(),
  error: z.string().optional(),
  notices: z.array(z.string()).optional(),
  lastRefusal: z.string().optional(),
  verdicts: z.array(verdictSchema).optional(),
  /** The command that continues the run, and the equivalent signal. */
  next: z.string().optional(),
  nextSignal: z.object({ name: z.string(), input: z.unknown() }).optional(),
  /** The run's page in `serve`. */
  page: z.string().optional(),
  uid: z.string().optional(),
  needs: needsSchema.optional(),
  /** The id of the run whose conversation this one continues. */
  follows: z.string().optional(),
  /** Where the conversation stood when the run closed: its thread, that thread's agent, and the settings by then. A `resume` that changes what a ceiling limits sets `settings` too. */
  thread: threadSchema.optional(),
  agent: z.string().optional(),
  settings: settingsSchema.optional(),
  /** The fields that were cut to fit the server's limit, each with the hash of its whole value in the store. */
  excerpts: z.record(z.string(), z.string()).optional(),
})
export type Memo = z.infer<typeof memoSchema>

/** The settings that a client needs to validate a `resume`. */
export const memoSettings = ({
  model,
  planModel,
  subAgentModel,
  judgeModel,
  executor,
  modelInfo,
  maxCost,
  maxTokens,
}: Settings) => ({
  model,
  planModel,
  subAgentModel,
  judgeModel,
  executor,
  modelInfo,
  maxCost,
  maxTokens,
})

/** What a workflow returns. */
export interface Outcome extends Pick<Memo, 'verified' | 'checks' | 'remarks' | 'copy'> {
  status: 'complete' | 'interrupted'
  response: string
  /** The object that the agent ended with, for a complete run that has an output schema. */
  output?: Record<string, unknown>
  interrupted?: Cause
}
