/** What a worker that stays checks as it starts, so that a problem does not first show in someone's run. */
import { resolve } from 'node:path'
import type { RunDefaults, Toolbox } from '../activities/step/context.js'
import { readMcpConfig } from '../adapters/mcp/config.js'
import { chooseModel } from '../adapters/models/choose.js'
import { requireRunModels } from '../adapters/models/run-models.js'
import { requireExecutors } from '../adapters/run-setup.js'
import type { Env } from '../adapters/secrets.js'
import { sandboxProblem } from '../adapters/shell/index.js'
import { outsideExecutor } from '../domain/agent/executor.js'
import { messageOf } from '../domain/errors.js'
import { traitsOf } from '../domain/run/executors.js'
import { settingsFor, type HiveConfig } from './config.js'

export async function checkedDefaults(config: HiveConfig, env: Env, toolbox: Toolbox): Promise<RunDefaults> {
  const { mcpConfig, ...settings } = settingsFor(config)
  if (settings.model !== undefined) await requireRunModels(settings, env, toolbox)
  if (mcpConfig !== undefined) await readMcpConfig(resolve(mcpConfig), env)
  return {
    settings: { ...settings, ...(mcpConfig && { mcpConfig: resolve(mcpConfig) }) },
    systemPrompt: config.systemPrompt || undefined,
    disableAskUser: config.disableAskUser,
  }
}

export const setupWarnings = async ({ settings }: RunDefaults, env: Env): Promise<string[]> =>
  [
    (settings.model ?? chooseModel(undefined, env)) === undefined &&
      `No model is configured here. Research is extractive, and ${outsideExecutor(settings) === undefined ? 'other runs need' : 'planning needs'} a key or WAGGLE_MODEL.`,
    await sandboxProblem(env),
    await requireExecutors(traitsOf('project', { workspace: '.' }), settings, env).catch(messageOf),
  ].filter((warning) => typeof warning === 'string')
