import { mkdir } from 'node:fs/promises'
import { isAbsolute } from 'node:path'
import { requireCopyable } from '../../adapters/checkpoints/isolation.js'
import { savedHosts } from '../../adapters/hosts/saved.js'
import { requireNoTemporal } from '../../adapters/hosts/temporal.js'
import { providersModels } from '../../adapters/models/run-models.js'
import { smallWindowWarning } from '../../adapters/models/window.js'
import { settleLandings } from '../../adapters/project/landing.js'
import { requireExecutors, requireOwnModels } from '../../adapters/run-setup.js'
import { pageOf } from '../../adapters/services.js'
import { linkedGitDir } from '../../adapters/shell/real/worktree.js'
import { claimFolder } from '../../adapters/store/claims.js'
import { findWorkspace, makeScratchWorkspace } from '../../adapters/workspace/folders.js'
import { requireOutputSchema } from '../../domain/agent/output-schema.js'
import type { JsonObject } from '../../domain/agent/output.js'
import { messageOf, WaggleError, withNext, type ErrorCode } from '../../domain/errors.js'
import { withHosts } from '../../domain/network/hosts.js'
import type { SourceConfig } from '../../domain/research/sources.js'
import {
  outsideAgentsOf,
  requireNoExecutor,
  requireSuitable,
  traitsOf,
  takesExecutor,
  withoutExecutors,
  type RunTraits,
} from '../../domain/run/executors.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Settings } from '../../domain/run/settings.js'
import { oneLine } from '../../domain/text.js'
import { keepSources } from '../project/planning/sources.js'
import type { Step } from '../step/context.js'

export type OpenedRun =
  | { refused: string; code?: ErrorCode }
  | (Settings & {
      workspace: WorkspaceRef
      searchable: boolean
      page?: string
      notices?: string[]
      disableAskUser?: boolean
    })

export interface OpenOptions {
  /** The run can fall back on rules if no model is configured. */
  modelOptional?: boolean
  /** Absent where research moves to another host, and in the steps of earlier releases. */
  traits?: RunTraits
  makeWorkspace?: boolean
  /** The run works in a copy, so it leaves the folder open to others. */
  isolated?: boolean
  /** The run's output schema, so that a bad one is refused before any work. */
  output?: JsonObject
  /** What research will read, so that a ceiling refuses it before a folder is made. */
  sources?: SourceConfig
  /** The files that a project is planned from, so that a bad one is refused before any work. */
  planFrom?: string[]
}

const makeFolder = (path: string) =>
  mkdir(path, { recursive: true }).catch((error: unknown) => {
    throw new WaggleError(`The folder ${path} cannot be made (${messageOf(error)}). Name another.`)
  })

/** Names what the user set up for Waggle's own agent, and an outside one does not get. */
function unreachedNotice(agents: string[], { mcpConfig }: Settings, { toolbox }: Step): string | undefined {
  const unreached = [
    toolbox.tools.length > 0 && 'custom tools',
    toolbox.agents.length > 0 && 'sub-agents',
    mcpConfig !== undefined && 'MCP servers',
  ].filter((each) => each !== false)
  if (agents.length === 0 || unreached.length === 0) return undefined
  return `Only Waggle's own agent gets your ${new Intl.ListFormat('en-GB').format(unreached)}. They do not reach ${oneLine(agents.join(' or '), 200)}.`
}

/** Repeats the checks of Waggle's own client, since any Temporal client can start a run. */
export async function openRun(
  input: OpenOptions & { runId: string; workspace?: string },
  step: Step,
): Promise<OpenedRun> {
  const { env, uid } = step
  const { traits = traitsOf('research', input) } = input
  const own = step.defaults?.settings ?? {}
  const defaults = takesExecutor(traits) ? own : withoutExecutors(own)
  const settings = { ...defaults, ...step.settings }
  try {
    if (!takesExecutor(traits)) requireNoExecutor(step.settings, traits.kind)
    requireSuitable(traits, settings)
    if (input.output) await requireOutputSchema(input.output)
    const models = await requireOwnModels(traits, settings, env, step.toolbox, input)
    if (input.workspace !== undefined && !isAbsolute(input.workspace)) {
      throw new WaggleError(`The workspace ${input.workspace} is a relative path. Give an absolute one.`)
    }
    if (input.makeWorkspace && input.workspace !== undefined) await makeFolder(input.workspace)
    const workspace =
      input.workspace === undefined ? makeScratchWorkspace(uid, env) : findWorkspace(input.workspace, env)
    await requireNoTemporal(settings, env)
    const agents = outsideAgentsOf(traits, settings)
    await requireExecutors({ ...traits, isScratch: workspace.scratch }, settings, env, workspace.root)
    const grantedHosts = withHosts(defaults.grantedHosts, await savedHosts(workspace.root, env))
    const sourceNotices = input.planFrom
      ? await keepSources(input.planFrom, workspace.root, { ...settings, ...models }, step)
      : []
    if (input.isolated) await requireCopyable(workspace, env)
    else await claimFolder(step.store, workspace.root, { runId: input.runId, uid }, step.isLive)
    await settleLandings(workspace.root, step, 'leave')
    const [searchable] = await Promise.all([
      step.hasSearchAttributes(),
      step.recordOrigin({ uid, runId: input.runId, workspace: workspace.root }),
    ])
    const warnings = await Promise.all(
      providersModels(models, step.toolbox).map((model) => smallWindowWarning(model, models, env)),
    )
    const notices = [...warnings, unreachedNotice(agents, settings, step), ...sourceNotices].filter(
      (notice) => notice !== undefined,
    )
    const { disableAskUser } = step.defaults ?? {}
    return {
      workspace: { ...workspace, gitDir: linkedGitDir(workspace.root) },
      ...defaults,
      ...models,
      grantedHosts,
      disableAskUser,
      searchable,
      page: await pageOf(env, input.runId, workspace.root),
      notices,
    }
  } catch (error) {
    if (error instanceof WaggleError) return { refused: withNext(error), code: error.code }
    throw error
  }
}
