/** What a run needs of this machine: its executors, and the models that Waggle itself will call. */
import { inField, WaggleError } from '../domain/errors.js'
import { needsNoModel, outsideAgentsOf, requireSuitable, type RunShape } from '../domain/run/executors.js'
import type { Settings } from '../domain/run/settings.js'
import { oneLine } from '../domain/text.js'
import { requireExecutor } from './executors/presets.js'
import { NO_MODEL } from './models/choose.js'
import { requireRunModels, type CustomConfig } from './models/run-models.js'
import type { Env } from './secrets.js'

/** Throws if an outside agent that the run may start does not suit it, is missing or is not logged in. */
export async function requireExecutors(
  shape: RunShape,
  settings: Settings,
  env: Env,
  root?: string,
): Promise<void> {
  requireSuitable(shape, settings)
  for (const name of outsideAgentsOf(shape, settings))
    await inField('executor', () => requireExecutor(name, settings, env, root))
}

/** As `requireRunModels`, but none is chosen or checked where outside agents do all the work. */
export async function requireOwnModels(
  shape: RunShape,
  settings: Settings,
  env: Env,
  custom: CustomConfig,
  options?: { modelOptional?: boolean },
): ReturnType<typeof requireRunModels> {
  if (needsNoModel(shape, settings)) return {}
  const [agent] = outsideAgentsOf(shape, settings)
  return requireRunModels(settings, env, custom, options).catch((error: unknown) => {
    if (agent === undefined || !shape.plans || !(error instanceof WaggleError) || error.message !== NO_MODEL)
      throw error
    const skip = shape.kind === 'project' ? '' : ' With no plan (--no-plan), none is needed.'
    throw new WaggleError(
      `${oneLine(agent, 100)} only executes, and Waggle plans with a model of its own. ${NO_MODEL}${skip}`,
      { code: error.code, field: error.field },
    )
  })
}
