/** The settings that a run would start with. It loads no Temporal. */
import { resolveSettings, type EffectiveSettings } from '../../adapters/config/index.js'
import { defaultModel } from '../../adapters/models/choose.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import type { Settings } from '../../domain/run/settings.js'
import { settingsFor, type HiveConfig } from '../../worker/config.js'

/** `options` are flags or a call's options. Where nothing names a model, it is the one that a key selects. */
export async function effectiveSettings(
  workspace: string,
  options: Settings = {},
  config: HiveConfig = {},
): Promise<EffectiveSettings> {
  const { env = process.env } = config
  const found = await resolveSettings(settingsFor(config, options), findWorkspace(workspace, env).root, env)
  const byKey = found.settings.model === undefined && defaultModel(env)
  if (!byKey) return found
  return {
    ...found,
    settings: { model: byKey.name, ...found.settings },
    origins: { model: { source: 'environment', from: byKey.variable }, ...found.origins },
  }
}
