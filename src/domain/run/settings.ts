import { z } from 'zod'
import { EFFORTS } from '../agent/effort.js'
import { executorSchema } from '../agent/executor-schema.js'
import { MAX_HOSTS, readHost, withHosts } from '../network/hosts.js'
import { modelInfoSchema } from './model-info.js'

const positive = z.int().positive()

const hostsSchema = z
  .array(
    z.string().transform((text, context) => {
      const read = readHost(text)
      if ('entry' in read) return read.entry
      context.addIssue(read.problem)
      return z.NEVER
    }),
  )
  .max(MAX_HOSTS)

/** What a run starts with, and what `resume` may change. */
export const settingsSchema = z.object({
  /** `provider:model`. */
  model: z.string().min(1).optional(),
  /** For planning and for sub-agents, where they should not use `model`. */
  planModel: z.string().min(1).optional(),
  subAgentModel: z.string().min(1).optional(),
  /** Judges the claims of research. */
  judgeModel: z.string().min(1).optional(),
  /** Who does the work, though never the planning. With several, a brief may name any, and the first is the default. */
  executor: executorSchema.optional(),
  /** Names of secret environment variables that an outside agent gets, beside those of its preset. */
  executorEnv: z
    .array(z.string().regex(/^[A-Za-z_]\w{0,199}$/, "is no variable's name; give the name, not the value"))
    .max(50)
    .optional(),
  /** How hard the models reason. */
  effort: z.enum(EFFORTS).optional(),
  /** Windows and prices, by model, in place of what its server or the bundled data says. */
  modelInfo: modelInfoSchema.optional(),
  /** US dollars that the run and all its children may spend before it parks. */
  maxCost: z.number().positive().optional(),
  /** The same, in tokens in and out. */
  maxTokens: positive.optional(),
  /** Tools that run only once a person has approved the call. */
  approveTools: z.array(z.string().min(1).max(200)).max(100).optional(),
  /** The absolute path of a JSON file with `mcpServers`. */
  mcpConfig: z.string().min(1).optional(),
  /** Model calls that one agent may make before the run parks. */
  maxTurns: positive.optional(),
  /** The most tokens that a request may have. */
  maxContextTokens: positive.optional(),
  sandbox: z.enum(['on', 'off']).optional(),
  allowNetwork: z.boolean().optional(),
  /** Hosts that sandboxed commands and the page tool may reach. A `resume` adds to them. */
  allowHosts: hostsSchema.optional(),
  /** Hosts that the user allowed by answering "always". Unlike `allowHosts`, they never reach a private address. */
  grantedHosts: hostsSchema.optional(),
  /** Seconds that one command may take. */
  commandTimeout: positive.max(86_400).optional(),
  /** On a shared queue, seconds that the run's host may be unresponsive before it counts as gone. */
  hostTimeout: z.int().min(2).max(86_400).optional(),
  /** Seconds until a run that parked for a passing cause first wakes by itself. Each later wait is twice as long. */
  wakeDelay: positive.max(86_400).optional(),
  /** How often in a row one step is woken before the run waits for a person. */
  maxWakes: z.int().min(0).max(100).optional(),
  /** Approves plans and takes the first option of each question. */
  yes: z.boolean().optional(),
  /** Events that a workflow's history may hold before it continues as new, at its next turn. */
  historyLimit: z.int().min(20).optional(),
})
export type Settings = z.infer<typeof settingsSchema>

export const DEFAULT_MAX_TURNS = 50
/** Each call of an outside agent is a step, where a turn of Waggle's own may have many. */
export const DEFAULT_MAX_OUTSIDE_STEPS = 200
export const DEFAULT_COMMAND_TIMEOUT = 600
/** A new worker replays the whole history, so it stays far below Temporal's own limit. */
export const DEFAULT_HISTORY_LIMIT = 2000

/** Only the settings of `source`, and only those that it sets. */
export function settingsOf(source: Settings): Settings {
  return Object.fromEntries(
    Object.entries(source as Record<string, unknown>).filter(
      ([name, value]) => name in settingsSchema.shape && value !== undefined,
    ),
  )
}

/** `settings` with `changes` made. Hosts are added, and any other setting is replaced. */
export const withChanges = (settings: Settings, changes: Settings): Settings =>
  settingsOf({
    ...settings,
    ...settingsOf(changes),
    allowHosts: withHosts(settings.allowHosts, changes.allowHosts),
    grantedHosts: withHosts(settings.grantedHosts, changes.grantedHosts),
  })
