import { mkdir } from 'node:fs/promises'
import { isAbsolute } from 'node:path'
import { requireCopyable } from '../../adapters/checkpoints/isolation.js'
import { savedHosts } from '../../adapters/hosts/saved.js'
import { requireNoTemporal } from '../../adapters/hosts/temporal.js'
import { providersModels, requireRunModels } from '../../adapters/models/run-models.js'
import { smallWindowWarning } from '../../adapters/models/window.js'
import { settleLandings } from '../../adapters/project/landing.js'
import { pageOf } from '../../adapters/services.js'
import { linkedGitDir } from '../../adapters/shell/real/worktree.js'
import { claimFolder } from '../../adapters/store/claims.js'
import { findWorkspace, makeScratchWorkspace } from '../../adapters/workspace/folders.js'
import { requireOutputSchema } from '../../domain/agent/output-schema.js'
import type { JsonObject } from '../../domain/agent/output.js'
import { messageOf, WaggleError, withNext, type ErrorCode } from '../../domain/errors.js'
import { withHosts } from '../../domain/network/hosts.js'
import type { SourceConfig } from '../../domain/research/sources.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Settings } from '../../domain/run/settings.js'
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

/** Repeats the checks of Waggle's own client, since any Temporal client can start a run. */
export async function openRun(
  input: OpenOptions & { runId: string; workspace?: string },
  step: Step,
): Promise<OpenedRun> {
  const { env, uid } = step
  const defaults = step.defaults?.settings
  try {
    if (input.output) await requireOutputSchema(input.output)
    const models = await requireRunModels({ ...defaults, ...step.settings }, env, step.toolbox, input)
    if (input.workspace !== undefined && !isAbsolute(input.workspace)) {
      throw new WaggleError(`The workspace ${input.workspace} is a relative path. Give an absolute one.`)
    }
    if (input.makeWorkspace && input.workspace !== undefined) await makeFolder(input.workspace)
    const workspace =
      input.workspace === undefined ? makeScratchWorkspace(uid, env) : findWorkspace(input.workspace, env)
    await requireNoTemporal({ ...defaults, ...step.settings }, env)
    const grantedHosts = withHosts(defaults?.grantedHosts, await savedHosts(workspace.root, env))
    const settings = { ...defaults, ...step.settings, ...models }
    const sourceNotices = input.planFrom
      ? await keepSources(input.planFrom, workspace.root, settings, step)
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
    const notices = [...warnings.filter((warning) => warning !== undefined), ...sourceNotices]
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
