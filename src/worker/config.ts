/** The config of a Hive or a worker, and the settings that it gives a run. */
import { z } from 'zod'
import { Ceiling } from '../adapters/ceiling.js'
import type { Logger } from '../adapters/log.js'
import type { CustomModel } from '../adapters/models/index.js'
import type { Env } from '../adapters/secrets.js'
import { parseInput, WaggleError } from '../domain/errors.js'
import { settingsOf, settingsSchema, type Settings } from '../domain/run/settings.js'
import type { Workspace } from '../adapters/workspace/workspace.js'

/** `provider:model`, or any language model of the AI SDK. */
export type Model = string | CustomModel

export interface ToolContext {
  workspace: Workspace
  /** Aborted when the run is paused or cancelled. */
  signal: AbortSignal
  /** The same for every attempt at this call, and for no other call. */
  idempotencyKey: string
}

export interface ToolResult {
  success: boolean
  data?: unknown
  error?: string
}

export interface Tool {
  name: string
  description: string
  /** A JSON Schema or a zod schema, of an object. */
  parameters: Record<string, unknown> | z.ZodType
  /** Offered in plan mode too. */
  readOnly?: boolean
  /** Run again when a crash leaves its outcome unknown. */
  idempotent?: boolean
  /** Each call waits for a person's approval. */
  needsApproval?: boolean
  execute(params: Record<string, unknown>, context: ToolContext): ToolResult | Promise<ToolResult>
}

export interface SubAgent {
  name: string
  description: string
  systemPrompt: string
  tools?: Tool[]
  llm?: Model
  maxIterations?: number
}

/** Takes every setting of a run. Where a setting has two names, give either. */
export interface HiveConfig extends Omit<Settings, 'model' | 'planModel' | 'subAgentModel' | 'judgeModel'> {
  systemPrompt?: string
  tools?: Tool[]
  agents?: SubAgent[]
  model?: Model
  /** For planning and for sub-agents, where they should not use `model`. */
  planModel?: Model
  subAgentModel?: Model
  /** Judges the claims of research. */
  judgeModel?: Model
  /** The same as `model`. */
  llm?: Model
  /** The same as `planModel`. */
  planLlm?: Model
  /** The same as `subAgentModel`. */
  subAgentLlm?: Model
  /** The same as `maxTurns`: model calls that one agent may make before the run parks. 50 unless set. */
  maxIterations?: number
  disableAskUser?: boolean
  /** The prefix of this Hive's run ids. */
  agentName?: string
  /** A shell command that is called when a run needs a person or ends. `WAGGLE_NOTIFY` unless set. */
  notify?: string
  /** Sends runs to the workers of this queue, and runs no step here. `WAGGLE_TASK_QUEUE` unless set. */
  taskQueue?: string
  /** With `taskQueue`, the host that runs tools and holds the files. */
  host?: string
  /**
   * Sets a ceiling: runs work only in these folders, and get no more than this config's `sandbox`, `allowNetwork`,
   * `allowHosts`, `mcpConfig`, `executor`, `executorEnv` and `allowSources`.
   */
  roots?: string[]
  /** With `roots`, what research may read besides: paths, URL prefixes, `api:URL`s and databases. */
  allowSources?: string[]
  logger?: Logger
  /** Read in place of `process.env`. */
  env?: Env
}

const ALIASES = {
  model: 'llm',
  planModel: 'planLlm',
  subAgentModel: 'subAgentLlm',
  maxTurns: 'maxIterations',
} as const

/** A record, so that the compiler reports a key that is missing here. */
const OTHER_KEYS: Record<Exclude<keyof HiveConfig, keyof Settings | (typeof ALIASES)[Aliased]>, true> = {
  systemPrompt: true,
  tools: true,
  agents: true,
  disableAskUser: true,
  agentName: true,
  notify: true,
  taskQueue: true,
  host: true,
  roots: true,
  allowSources: true,
  logger: true,
  env: true,
}

type Aliased = keyof typeof ALIASES

export function unknownConfigKeys(config: object): string[] {
  const known = [...Object.keys({ ...settingsSchema.shape, ...OTHER_KEYS }), ...Object.values(ALIASES)]
  return Object.keys(config).filter((key) => !known.includes(key))
}

function byEitherName<Name extends Aliased>(config: HiveConfig, name: Name) {
  const [value, aliased]: unknown[] = [config[name], config[ALIASES[name]]]
  if (value !== undefined && aliased !== undefined && value !== aliased)
    throw new WaggleError(`Invalid config: ${name} and ${ALIASES[name]} are one setting. Give only one.`)
  return (value ?? aliased) as HiveConfig[Name]
}

export const modelsOf = (config: HiveConfig) => ({
  model: byEitherName(config, 'model'),
  planModel: byEitherName(config, 'planModel'),
  subAgentModel: byEitherName(config, 'subAgentModel'),
  judgeModel: config.judgeModel,
})

export const modelName = (model: Model): string =>
  typeof model === 'string' ? model : `custom:${model.provider}/${model.modelId}`

/** Validates a config and converts it to a workflow's settings. Per-run `overrides` win, and are not validated. */
export function settingsFor(config: HiveConfig, overrides: Settings = {}): Settings {
  const { model, planModel, subAgentModel, judgeModel } = modelsOf(config)
  const settings = settingsOf({
    ...config,
    model: model && modelName(model),
    planModel: planModel && modelName(planModel),
    subAgentModel: subAgentModel && modelName(subAgentModel),
    judgeModel: judgeModel && modelName(judgeModel),
    maxTurns: byEitherName(config, 'maxTurns'),
  })
  return { ...parseInput(settingsSchema, settings, 'config'), ...settingsOf(overrides) }
}

const ceilingSchema = z.object({
  roots: z.array(z.string().min(1)).min(1, 'is empty; name a folder, or leave it out').optional(),
  allowSources: z.array(z.string().min(1)).optional(),
})

/** Undefined for a config with no roots. */
export function ceilingOf(config: HiveConfig, { isRemote = false } = {}): Ceiling | undefined {
  const { roots, allowSources } = parseInput(ceilingSchema, config, 'config')
  if (!roots) return undefined
  const env = config.env ?? process.env
  const agentModels = config.agents?.flatMap(({ llm }) => (llm ? [modelName(llm)] : []))
  return new Ceiling({ roots, allowSources, agentModels, settings: settingsFor(config), env, isRemote })
}
