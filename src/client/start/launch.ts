import { resolve } from 'node:path'
import type { z } from 'zod'
import { requireCopyable } from '../../adapters/checkpoints/isolation.js'
import { readAttachments, type LoadedImage } from '../../adapters/fs/image-file.js'
import { requireNoTemporal } from '../../adapters/hosts/temporal.js'
import type { Env } from '../../adapters/secrets.js'
import { providersModels } from '../../adapters/models/run-models.js'
import { verifyAccess } from '../../adapters/models/verify.js'
import { requireExecutors, requireOwnModels } from '../../adapters/run-setup.js'
import { planFile } from '../../adapters/workspace/plan-file.js'
import { sandboxProblem } from '../../adapters/shell/index.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { agentRunInputSchema, type AgentRunInput } from '../../domain/agent/input.js'
import { inField, parseInput } from '../../domain/errors.js'
import type { PlanSources } from '../../domain/project/sources/model.js'
import { needsNoModel, requireSuitable, traitsOf, type RunTraits } from '../../domain/run/executors.js'
import type { RunInput, RunKind } from '../../domain/run/input.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import type { ClientContext } from '../context.js'
import { rootOf } from '../options.js'
import type { AgentJob } from './jobs.js'
import { NoSandbox } from './no-sandbox.js'
import { outputSchemaAsJson, zodSchemaIn } from './output.js'
import type { HiveConfig } from '../../worker/config.js'
import { requireApprovable, requireMcpConfig } from './preflight.js'
import { agentSettingsToStart } from './settings.js'

/** A workflow to start, with input that has been checked. */
export interface Launch {
  kind: RunKind
  /** The prefix of a generated id. */
  prefix: string
  /** What the run is for, as lists show it. */
  task: string
  input: RunInput & Pick<AgentRunInput, 'turn'>
  /** The folder that the run claims, where that is not `input.workspace`. */
  folder?: string
  id?: string
  /** Refuses an id that a closed run has, too. */
  needsUnusedId?: boolean
  /** Sent with the start. A run that is open under this id gets it, and none is started. */
  signal?: { name: string; payload: object }
  /** Stored before the run starts. */
  images?: LoadedImage[]
  /** Stored before the run starts. */
  planSources?: PlanSources
  /** Has the refinements that `input.output` cannot hold. */
  outputSchema?: z.ZodType
  /** Set where the workflow checks input that could not be checked here. */
  mayBeRefused?: boolean
  /** Removes the empty folder that was made for a run that did not start. */
  removeFolder?: () => Promise<void>
  /** Called once the run is on the server, before any of its work is done here. */
  onStarted?: (run: { runId: string; uid: string }) => unknown
}

/** The settings that depend on this machine, checked and in the form that a run records. */
export async function requireSetup(
  { env, toolbox, cluster, verifiedModels }: ClientContext,
  traits: RunTraits,
  settings: Settings & { workspace?: string },
  options?: { modelOptional: boolean },
): Promise<Settings> {
  requireApprovable(settings, toolbox)
  if (cluster) return {}
  await requireNoTemporal(settings, env)
  await requireExecutors(traits, settings, env, settings.workspace)
  const models = await requireOwnModels(traits, settings, env, toolbox, options)
  const mcpConfig = await inField('mcpConfig', () => requireMcpConfig(settings, env))
  const called = needsNoModel(traits, settings) ? [] : providersModels(models, toolbox)
  const unverified = called.filter((model) => !verifiedModels.has(model))
  await Promise.all(unverified.map((model) => verifyAccess(model, env).then(() => verifiedModels.add(model))))
  return { ...models, mcpConfig }
}

export async function requireSandbox({ sandbox }: Settings, env: Env): Promise<void> {
  const problem = sandbox === 'off' ? undefined : await sandboxProblem(env)
  if (problem !== undefined) throw new NoSandbox(problem)
}

/** The config's prompt fields, overridden by the run's own. */
export const promptFieldsFor = (
  config: HiveConfig,
  job: Pick<AgentJob, 'systemPrompt' | 'disableAskUser'>,
) => ({
  systemPrompt: job.systemPrompt ?? (config.systemPrompt || undefined),
  disableAskUser: job.disableAskUser ?? config.disableAskUser,
})

export async function prepareAgent(
  context: ClientContext,
  kind: 'agentRun' | 'planAndExecute',
  job: AgentJob<unknown> & Pick<AgentRunInput, 'mode' | 'checkFile' | 'continues' | 'turn' | 'forks'>,
): Promise<Launch> {
  const { env, config, cluster } = context
  const { task, mode, host, continues, turn, forks } = job
  await context.ceiling?.require({
    ...settingsOf(job),
    paths: { workspace: rootOf(job.workspace), images: job.images },
  })
  const given = {
    ...{
      task,
      mode,
      host,
      continues,
      turn,
      forks,
      images: job.images,
      workspace: rootOf(job.workspace),
    },
    ...promptFieldsFor(config, job),
    ...(await agentSettingsToStart(context, job, rootOf(job.workspace))),
    output: await inField('output', () => outputSchemaAsJson(job.output)),
  }
  const { images: paths, ...parsed } = parseInput(agentRunInputSchema, given, 'run')
  const images = paths?.length ? await inField('images', () => readAttachments(paths)) : undefined
  const input = { ...parsed, attached: images?.map(({ image }) => image) }
  const launch = {
    kind,
    id: job.id,
    prefix: mode ?? 'run',
    task,
    images,
    outputSchema: zodSchemaIn(job.output),
  }
  const traits = traitsOf(kind, input)
  if (cluster) {
    requireSuitable(traits, input)
    const workspace = input.workspace && resolve(input.workspace)
    return { ...launch, input: { ...input, workspace }, mayBeRefused: true }
  }
  const workspace = input.workspace === undefined ? undefined : findWorkspace(input.workspace, env)
  if (input.isolated) await inField('isolated', () => requireCopyable(workspace, env))
  const setup = await requireSetup(
    context,
    { ...traits, isScratch: workspace?.scratch ?? true },
    { ...input, workspace: workspace?.root },
  )
  if (workspace) await planFile(workspace.root)
  if (workspace && !workspace.scratch && mode !== 'plan') await requireSandbox(input, env)
  return { ...launch, input: { ...input, ...setup, workspace: workspace?.root } }
}
