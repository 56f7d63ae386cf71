import { requireModel } from '../../adapters/models/choose.js'
import { knownWindow } from '../../adapters/models/window.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import type { LearnedWindow } from '../../domain/agent/window.js'
import type { Settings } from '../../domain/run/settings.js'
import type { Step } from '../step/context.js'

function modelForRole({ subAgent, access }: AgentSpec, settings: Settings): string | undefined {
  if (subAgent !== undefined) return settings.subAgentModel
  return access === 'write' ? undefined : settings.planModel
}

/** The model that an agent uses now, with its context window. An unknown window is `Infinity`. */
export async function agentModel(spec: AgentSpec, learned: LearnedWindow | undefined, step: Step) {
  const { settings, env, toolbox } = step
  const named = spec.model ?? modelForRole(spec, settings) ?? settings.model
  const model = requireModel(named, env, toolbox.models)
  const stated = settings.maxContextTokens ?? (await knownWindow(model))
  const stillHolds = learned?.model === model && learned.stated === stated
  return { model, stated, window: stillHolds ? learned.tokens : (stated ?? Infinity) }
}
