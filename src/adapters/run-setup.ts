/** What a run needs of this machine: its executors, and the models that Waggle itself will call. */
import { outsideExecutor } from '../domain/agent/executor.js'
import { inField, WaggleError } from '../domain/errors.js'
import {
  needsNoModel,
  outsideAgentsOf,
  requireSuitable,
  takesExecutor,
  type RunTraits,
} from '../domain/run/executors.js'
import type { Settings } from '../domain/run/settings.js'
import { oneLine } from '../domain/text.js'
import { requireExecutor } from './executors/presets.js'
import { NO_MODEL } from './models/choose.js'
import { requireRunModels, type CustomConfig } from './models/run-models.js'
import type { Env } from './secrets.js'

/** Throws if an outside agent that the run may start does not suit it, is missing or is not logged in. */
export async function requireExecutors(
  traits: RunTraits,
  settings: Settings,
  env: Env,
  root?: string,
): Promise<void> {
  requireSuitable(traits, settings)
  for (const name of outsideAgentsOf(traits, settings))
    await inField('executor', () => requireExecutor(name, settings, env, root))
}

/** For a user who named an outside agent, and may expect to need no model. */
function whyOwnModel(traits: RunTraits, settings: Settings): string | undefined {
  const agent = outsideExecutor(settings)
  if (agent === undefined || !takesExecutor(traits)) return undefined
  if (!traits.plans) return "A brief names Waggle's own agent, which needs a model."
  const skip = traits.kind === 'project' ? '' : ', unless you skip the plan (--no-plan)'
  return `${oneLine(agent, 100)} only executes, and Waggle plans with a model of its own${skip}.`
}

/** As `requireRunModels`, but none is chosen or checked where outside agents do all the work. */
export async function requireOwnModels(
  traits: RunTraits,
  settings: Settings,
  env: Env,
  custom: CustomConfig,
  options?: { modelOptional?: boolean },
): ReturnType<typeof requireRunModels> {
  if (needsNoModel(traits, settings)) return {}
  const why = whyOwnModel(traits, settings)
  return requireRunModels(settings, env, custom, options).catch((error: unknown) => {
    if (why === undefined || !(error instanceof WaggleError) || error.message !== NO_MODEL) throw error
    throw new WaggleError(`${why} ${NO_MODEL}`, { code: error.code, field: error.field })
  })
}
