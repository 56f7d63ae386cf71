/** A run's settings, from the first of these that has each: flags, the environment, the workspace's file, the user's. */
import { existsSync, realpathSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { oneLine } from '../../domain/text.js'
import { waggleHome, workspaceConfig, userHome } from '../fs/paths.js'
import { setting } from '../models/providers.js'
import { modelOptionsOf } from '../models/run-models.js'
import type { Env } from '../secrets.js'
import { readConfigFile, SETTING_NAMES, type FileSettings, type Ignored, type SettingName } from './file.js'
import { readWorkspaceFile } from './workspace-file.js'

export interface Origin {
  /** `option` is a flag, a call's option or a Hive's config. */
  source: 'option' | 'environment' | 'workspace' | 'user'
  /** The variable or the file. */
  from?: string
}

export interface EffectiveSettings {
  settings: FileSettings
  origins: Partial<Record<SettingName, Origin>>
  ignored: Ignored[]
  /** Says so if the workspace's check takes the place of another in the user's file. */
  checkNotice?: string
  /** Where the two files are looked for. */
  files: { user: string; workspace?: string }
}

const VARIABLES: Partial<Record<SettingName, string>> = {
  model: 'WAGGLE_MODEL',
  planModel: 'WAGGLE_PLAN_MODEL',
  subAgentModel: 'WAGGLE_SUB_AGENT_MODEL',
  judgeModel: 'WAGGLE_JUDGE_MODEL',
  effort: 'WAGGLE_EFFORT',
  modelInfo: 'WAGGLE_MODEL_INFO',
}

const defined = (settings: object): FileSettings =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined))

function settingsIn(env: Env, given: FileSettings): FileSettings {
  const texts = Object.entries(VARIABLES).map(([name, variable]) => [name, setting(env, variable)] as const)
  return defined({ ...Object.fromEntries(texts), ...modelOptionsOf({ effort: given.effort }, env) })
}

async function readUserFile(env: Env) {
  const user = await readConfigFile(join(waggleHome(env), 'config.json'))
  // Relative to the current folder, it would name a file of whichever repository that is.
  user.settings.mcpConfig &&= resolve(
    dirname(user.file),
    user.settings.mcpConfig.replace(/^~(?=\/)/, () => userHome(env)),
  )
  return user
}

const isSameFolder = (...folders: [string, string]): boolean =>
  folders.every(existsSync) && realpathSync(folders[0]) === realpathSync(folders[1])

export async function resolveSettings(
  options: FileSettings,
  root: string | undefined,
  env: Env,
): Promise<EffectiveSettings> {
  const given = defined(options)
  const fromEnv = settingsIn(env, given)
  const user = await readUserFile(env)
  const hasOwnFile = root !== undefined && !isSameFolder(dirname(workspaceConfig(root)), waggleHome(env))
  const workspace = hasOwnFile
    ? await readWorkspaceFile(root, { ...fromEnv, ...given }, user, env)
    : undefined

  const settings = { ...user.settings, ...workspace?.settings, ...fromEnv, ...given }
  settings.modelInfo &&= { ...user.settings.modelInfo, ...fromEnv.modelInfo, ...given.modelInfo }
  const originOf = (name: SettingName): Origin => {
    if (name in given) return { source: 'option' }
    if (name in fromEnv) return { source: 'environment', from: VARIABLES[name] }
    return workspace && name in workspace.settings
      ? { source: 'workspace', from: workspace.file }
      : { source: 'user', from: user.file }
  }
  const [checks, usersChecks] = [[settings.check ?? []].flat(), [user.settings.check ?? []].flat()]
  const dropsCheck =
    originOf('check').source === 'workspace' && usersChecks.some((each) => !checks.includes(each))
  const names = SETTING_NAMES.filter((name) => name in settings)
  return {
    settings,
    origins: Object.fromEntries(names.map((name) => [name, originOf(name)])),
    ignored: [...user.ignored, ...(workspace?.ignored ?? [])],
    ...(dropsCheck &&
      workspace && {
        checkNotice: `"check" in ${workspace.file} replaces the one in ${user.file}. This run's checks: ${oneLine(checks.join('; '), 300) || 'none'}`,
      }),
    files: { user: user.file, workspace: workspace?.file },
  }
}
