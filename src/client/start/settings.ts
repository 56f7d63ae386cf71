/** The one place where a run's start reads the config files. The run records the result, so nothing reads them again. */
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { FileSettings, SettingName } from '../../adapters/config/file.js'
import { resolveSettings, type EffectiveSettings } from '../../adapters/config/index.js'
import { UNSANDBOXED_CHECK } from '../../adapters/config/workspace-file.js'
import { workspaceConfig } from '../../adapters/fs/paths.js'
import { defaultModel, requireModel } from '../../adapters/models/choose.js'
import { MODEL_ROLES } from '../../adapters/models/run-models.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { outsideExecutor } from '../../domain/agent/executor.js'
import type { AgentRunInput } from '../../domain/agent/input.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { requireNoExecutor, withoutExecutors } from '../../domain/run/executors.js'
import { MAX_START_NOTICES } from '../../domain/run/input.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import { clip } from '../../domain/text.js'
import { settingsFor } from '../../worker/config.js'
import type { ClientContext } from '../context.js'
import { requireApprovable } from './preflight.js'

/** Checks the files' values here, where an error can still name the file. With an outside agent, a run may need no model. */
function requireUsable({ env, toolbox, cluster }: ClientContext, { settings, origins }: EffectiveSettings) {
  function check(name: SettingName, test: () => unknown) {
    const { source, from = '' } = origins[name] ?? {}
    try {
      if (source === 'user' || source === 'workspace') test()
    } catch (error) {
      if (!(error instanceof WaggleError)) throw error
      throw new WaggleError(`"${name}" in ${from}: ${error.message}`, { code: error.code })
    }
  }
  check('approveTools', () => requireApprovable(settings, toolbox))
  for (const role of cluster || outsideExecutor(settings) !== undefined ? [] : MODEL_ROLES)
    check(role, () => requireModel(settings[role], env, toolbox.models))
}

function noticesOf(messages: string[]): string[] | undefined {
  const shown = messages.slice(0, MAX_START_NOTICES - 1).map((message) => clip(message, 1000))
  const more = messages.length - shown.length
  if (more > 0) shown.push(`Ignored ${more} more in the config files. \`${commands.doctor}\` lists them.`)
  return shown.length > 0 ? shown : undefined
}

async function read(context: ClientContext, given: FileSettings, root: string | undefined) {
  const { env, cluster } = context
  // The workers' sandbox, keys and caps are not known here, so a workspace's file could not be held to them.
  const found = await resolveSettings(given, cluster || root === undefined ? undefined : resolve(root), env)
  const unread = cluster && root !== undefined ? [workspaceConfig(resolve(root))].filter(existsSync) : []
  requireUsable(context, found)
  // The user's file may have changed since the ceiling was read from it.
  await context.ceiling?.require({ ...settingsOf(found.settings), paths: { workspace: root } })
  // Such a run may now fail for want of a model, and then shows no notice.
  if (!cluster && !found.settings.model && !defaultModel(env))
    for (const { key = '', message } of found.ignored) if (/model/i.test(key)) context.warn(message)

  // The process that serves the run reads its own environment, and on a cluster that is not this one.
  const kept = Object.entries(found.settings).filter(
    ([name]) => !cluster || found.origins[name as SettingName]?.source !== 'environment',
  )
  return {
    ...found,
    settings: Object.fromEntries(kept) as FileSettings,
    messages: [
      ...found.ignored.map(({ message }) => message),
      ...unread.map((file) => `Ignored ${file}: a run on a shared queue reads no workspace's config.`),
    ],
  }
}

/** The settings of a project, as part of the workflow's input. */
export async function settingsToStart(context: ClientContext, job: Settings, root: string) {
  const { settings, messages } = await read(context, settingsFor(context.config, job), root)
  return { ...settingsOf(settings), notices: noticesOf(messages) }
}

/** The same for research, which ignores a default executor. */
export async function researchSettings(context: ClientContext, job: Settings, root: string) {
  requireNoExecutor(job, 'research')
  return withoutExecutors(await settingsToStart(context, job, root))
}

type AgentFields = Pick<AgentRunInput, 'check' | 'checkFile' | 'isolated'>

/** The same for an agent. A file's `check` and `isolated` apply only where the agent can change a user's folder. */
export async function agentSettingsToStart(
  context: ClientContext,
  job: Settings & AgentFields & Pick<AgentRunInput, 'mode' | 'continues'>,
  root: string | undefined,
) {
  const { config, cluster, env } = context
  const { check, isolated } = job
  if (job.mode === 'plan') requireNoExecutor(job, 'agentRun')
  const { settings, origins, messages, checkNotice } = await read(
    context,
    { ...settingsFor(config, job), check, isolated },
    root,
  )
  const fields: AgentFields = { check, isolated, checkFile: check === undefined ? undefined : job.checkFile }
  if (job.mode !== 'plan' && root !== undefined && (cluster || !findWorkspace(root, env).scratch)) {
    fields.check = settings.check
    if (origins.check?.source === 'workspace') fields.checkFile = origins.check.from
    if (checkNotice) messages.unshift(checkNotice)
    // A conversation stays where it began.
    if (!job.continues) fields.isolated = settings.isolated
  }
  // A fork or a follow-up passes on the checks of a run that had a sandbox.
  if (fields.checkFile !== undefined && settings.sandbox === 'off') {
    messages.push(`Ignored "check" in ${fields.checkFile}: ${UNSANDBOXED_CHECK}.`)
    fields.check = fields.checkFile = undefined
  }
  const taken = job.mode === 'plan' ? withoutExecutors(settings) : settings
  return { ...settingsOf(taken), ...fields, notices: noticesOf(messages) }
}
