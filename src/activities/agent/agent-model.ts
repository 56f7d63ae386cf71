import { requireModel } from '../../adapters/models/choose.js'
import { contextWindow } from '../../adapters/models/window.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import type { LearnedWindow } from '../../domain/agent/window.js'
import { REPORT_RESERVE } from '../../domain/run/budget.js'
import type { Settings } from '../../domain/run/settings.js'
import type { Step } from '../step/context.js'

function modelForRole({ subAgent, access }: AgentSpec, settings: Settings): string | undefined {
  if (subAgent !== undefined) return settings.subAgentModel
  return access === 'write' ? undefined : settings.planModel
}

/** The model that an agent uses now, with its context window, which may be `Infinity`, and the share of the budget that it must leave. */
export async function agentModel(spec: AgentSpec, learned: LearnedWindow | undefined, step: Step) {
  const { settings, env, toolbox } = step
  const named = spec.model ?? modelForRole(spec, settings) ?? settings.model
  const model = requireModel(named, env, toolbox.models)
  const stated = await contextWindow(model, settings, env)
  const stillHolds = learned?.model === model && learned.stated === stated
  const reserve = spec.isResearchTask ? REPORT_RESERVE : 0
  return { model, stated, reserve, window: stillHolds ? learned.tokens : (stated ?? Infinity) }
}
