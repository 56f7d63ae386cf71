/** A workspace's config may come from a cloned repository or from an agent, so only what is listed here is taken. */
import { lstat } from 'node:fs/promises'
import { dirname } from 'node:path'
import { DEFAULT_MAX_TURNS } from '../../domain/run/settings.js'
import { workspaceConfig } from '../fs/paths.js'
import { whyNotFromWorkspace } from '../models/untrusted-name.js'
import type { Env } from '../secrets.js'
import { ignore, readConfigFile, type ConfigFile, type FileSettings, type SettingName } from './file.js'

interface User {
  /** What the run would have with no workspace file. */
  settings: FileSettings
  env: Env
}

/** Gives the reason why a value is not taken. */
type Rule<Value> = (value: Value, user: User) => string | undefined

const harmless = () => undefined

const model: Rule<string> = (name, { settings, env }) => whyNotFromWorkspace(name, settings, env)

const atMost = (value: number, limit = Infinity) =>
  value > limit ? `a workspace may lower your limit of ${limit}, and not raise it` : undefined

const only =
  (safe: unknown, harm: string): Rule<unknown> =>
  (value) =>
    value === safe ? undefined : `a workspace may not ${harm}`

const RULES: { [Name in SettingName]?: Rule<NonNullable<FileSettings[Name]>> } = {
  model,
  planModel: model,
  subAgentModel: model,
  judgeModel: model,
  effort: harmless,
  // Unless the sandbox is off, which depends on this file too.
  check: harmless,
  // Added to the user's list.
  approveTools: harmless,
  maxCost: (value, { settings }) => atMost(value, settings.maxCost),
  maxTokens: (value, { settings }) => atMost(value, settings.maxTokens),
  // With no cap on cost, the default is all that ends a loop.
  maxTurns: (value, { settings }) => atMost(value, settings.maxTurns ?? DEFAULT_MAX_TURNS),
  maxContextTokens: (value, { settings }) => atMost(value, settings.maxContextTokens),
  commandTimeout: (value, { settings }) => atMost(value, settings.commandTimeout),
  isolated: (value, { settings }) =>
    !value && settings.isolated ? 'a workspace may not take a run out of its copy' : undefined,
  sandbox: only('on', 'turn the sandbox off'),
  allowNetwork: only(false, 'open the network'),
  yes: only(false, 'approve plans for you'),
}

const HARMS: Partial<Record<string, string>> = {
  allowHosts: 'open the network',
  mcpConfig: 'start programs outside the sandbox',
  executor: 'choose a program that gets your keys',
  executorEnv: 'hand your secrets to an agent',
  modelInfo: 'describe your models, since their prices decide when a cap is reached',
}

export const UNSANDBOXED_CHECK = "the sandbox is off, and a workspace's check may not run outside it"

const isLink = (path: string) =>
  lstat(path).then(
    (stats) => stats.isSymbolicLink(),
    () => false,
  )

/** `given` has the settings of flags and the environment, and `user` those of the user's file. */
export async function readWorkspaceFile(
  root: string,
  given: FileSettings,
  user: Pick<ConfigFile, 'file' | 'settings'>,
  env: Env,
): Promise<ConfigFile> {
  const file = workspaceConfig(root)
  if ((await isLink(dirname(file))) || (await isLink(file))) {
    const message = `Ignored ${file}: it is reached by a link, which could lead anywhere. Put the file itself there.`
    return { file, settings: {}, ignored: [{ file, message }] }
  }
  const withFix = (why: string) =>
    `${why}. If you want it, give it as a flag or an option, or in ${user.file}.`
  const { settings, ignored } = await readConfigFile(file, (name) =>
    name in RULES ? undefined : withFix(`a workspace may not ${HARMS[name] ?? 'set this'}`),
  )
  const own = { settings: { ...user.settings, ...given }, env }
  const isSandboxed = (given.sandbox ?? (settings.sandbox === 'on' ? 'on' : user.settings.sandbox)) !== 'off'
  const taken = Object.entries(settings).filter(([key, value]) => {
    const name = key as SettingName
    const rule = RULES[name] as Rule<unknown>
    const isExposed = name === 'check' && !isSandboxed && given.check === undefined
    const why = isExposed ? UNSANDBOXED_CHECK : rule(value, own)
    if (why) ignored.push(ignore(file, name, withFix(why)))
    return !why
  })
  const allowed: FileSettings = Object.fromEntries(taken)
  allowed.approveTools &&= [...new Set([...(user.settings.approveTools ?? []), ...allowed.approveTools])]
  return { file, settings: allowed, ignored }
}
