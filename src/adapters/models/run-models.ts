/** All the models that one run may call. */
import { inField, parseInput, WaggleError } from '../../domain/errors.js'
import { readModelInfo } from '../../domain/run/model-info.js'
import { settingsSchema, type Settings } from '../../domain/run/settings.js'
import type { Env } from '../secrets.js'
import { chooseModel, requireModel } from './choose.js'
import { priceProblem } from './cost.js'
import { setting } from './providers.js'

export const MODEL_ROLES = ['model', 'planModel', 'subAgentModel', 'judgeModel'] as const
export type RunModels = Pick<Settings, (typeof MODEL_ROLES)[number]>
type ModelOptions = Pick<Settings, 'effort' | 'modelInfo'>

/** The custom models and sub-agents from the user's `HiveConfig`. */
export interface CustomConfig {
  models: ReadonlyMap<string, unknown>
  agents: { model?: string }[]
}

export const modelsIn = (
  { model, planModel, subAgentModel, judgeModel }: RunModels,
  agents: CustomConfig['agents'] = [],
): string[] =>
  [model, planModel, subAgentModel, judgeModel, ...agents.map((agent) => agent.model)].filter(
    (name) => name !== undefined,
  )

/** Refuses a cost cap if the price of any model is unknown. */
export async function requirePrices(models: string[], { maxCost, modelInfo }: Settings): Promise<void> {
  for (const model of maxCost === undefined ? [] : models) {
    const problem = await priceProblem(model, modelInfo)
    if (problem !== undefined) throw new WaggleError(problem, { field: 'maxCost' })
  }
}

/** The effort and what is stated about models, from the settings or else the environment. */
export function modelOptionsOf(settings: Settings, env: Env): ModelOptions {
  const [effort, info] = [setting(env, 'WAGGLE_EFFORT'), setting(env, 'WAGGLE_MODEL_INFO')]
  return {
    effort:
      settings.effort ?? parseInput(settingsSchema.shape.effort, effort?.toLowerCase(), 'WAGGLE_EFFORT'),
    modelInfo: info
      ? { ...readModelInfo(info, 'WAGGLE_MODEL_INFO'), ...settings.modelInfo }
      : settings.modelInfo,
  }
}

/** The models that a provider serves, each once. */
export const providersModels = (models: RunModels, custom: CustomConfig): string[] =>
  [...new Set(modelsIn(models, custom.agents))].filter((model) => !custom.models.has(model))

/** Resolves the models from the settings, or else the environment. Throws if one cannot be called or priced. */
export async function requireRunModels(
  settings: Settings,
  env: Env,
  custom: CustomConfig,
  { modelOptional = false } = {},
): Promise<RunModels & ModelOptions> {
  const checked = (name: string | undefined) => name && requireModel(name, env, custom.models)
  const modelFor = (role: keyof RunModels, variable: string) =>
    inField(role, () => checked(settings[role] ?? setting(env, variable)))
  const planModel = await modelFor('planModel', 'WAGGLE_PLAN_MODEL')
  const subAgentModel = await modelFor('subAgentModel', 'WAGGLE_SUB_AGENT_MODEL')
  const judgeModel = await modelFor('judgeModel', 'WAGGLE_JUDGE_MODEL')
  const isOptional =
    modelOptional && (settings.model ?? planModel ?? subAgentModel ?? judgeModel) === undefined
  const model = await inField('model', () =>
    isOptional ? chooseModel(undefined, env) : requireModel(settings.model, env, custom.models),
  )
  const agents = custom.agents.map((agent) => ({ model: checked(agent.model) }))
  const models = { model, planModel, subAgentModel, judgeModel, ...modelOptionsOf(settings, env) }
  await requirePrices(modelsIn(models, agents), { ...settings, ...models })
  return models
}
