import { WaggleError } from '../../domain/errors.js'
import type { Env } from '../secrets.js'
import { endpointOf } from './endpoint.js'
import { firstSetting, PROVIDERS, setting } from './providers.js'

export const NO_MODEL =
  'No model is configured. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or name one with `model` (--model) or WAGGLE_MODEL, such as ollama:qwen3:8b, azure:DEPLOYMENT, or a model of bedrock, vertex or openrouter.'

const DAY_SECONDS = 86_400

/** The model to use, as `provider:model`. Throws if it is misconfigured, before any run starts. */
export function chooseModel(named: string | undefined, env: Env): string | undefined {
  const name = named ?? setting(env, 'WAGGLE_MODEL') ?? defaultModel(env)?.name
  if (name === undefined) return undefined
  const { provider, modelId } = endpointOf(name, env)
  idleSeconds(env)
  return `${provider}:${modelId}`
}

/** The model that a key selects where none is named, and that key's variable. */
export function defaultModel(env: Env): { name: string; variable: string } | undefined {
  for (const [provider, { defaultModel: id, keyVariables, tokenVariable }] of Object.entries(PROVIDERS)) {
    const key = firstSetting(env, [...keyVariables, tokenVariable])
    if (id && key) return { name: `${provider}:${id}`, variable: key.variable }
  }
  return undefined
}

/** How long a model may send nothing before the call is aborted. */
export function idleSeconds(env: Env): number {
  const seconds = Number(setting(env, 'WAGGLE_MODEL_IDLE_SECONDS') ?? 300)
  if (seconds > 0 && seconds <= DAY_SECONDS) return seconds
  throw new WaggleError(`WAGGLE_MODEL_IDLE_SECONDS must be a number above 0 and at most ${DAY_SECONDS}.`, {
    code: 'setup',
  })
}

/** The named model, or else the environment's. Throws if this process cannot call it. */
export function requireModel(
  named: string | undefined,
  env: Env,
  custom: ReadonlyMap<string, unknown>,
): string {
  const model = named !== undefined && custom.has(named) ? named : chooseModel(named, env)
  if (model === undefined) throw new WaggleError(NO_MODEL, { code: 'setup' })
  return model
}
